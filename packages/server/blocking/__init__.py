"""The server's calls for synchronous code, such as the views of Django and Flask."""
