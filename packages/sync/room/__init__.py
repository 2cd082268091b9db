"""The server of one board, with no I/O: messages come in, and jobs and effects go out."""
