"""`dotboard demo`: a retro and a kanban board on a real server, with each step checked."""
