"""What a browser is sent: the JavaScript client and the page, and the routes that serve them."""

__all__: list[str] = []
