"""A client of one board, with no I/O: its copy of the board, its outbox, and undo."""
