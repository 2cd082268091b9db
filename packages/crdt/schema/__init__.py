"""The model of a board's type. Its public face is `dotboard.schema`."""
