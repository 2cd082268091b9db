"""Tables: CSV files, and the layouts that they share with the tables in Markdown."""
