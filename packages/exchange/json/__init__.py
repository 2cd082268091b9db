"""JSON, the one format that carries a board of any type whole, and Trello's export."""
