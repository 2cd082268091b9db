"""The HTTP routes. Each shows and allows a caller what their socket would."""
