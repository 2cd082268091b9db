"""Fresh actors."""

import secrets


def new_actor() -> str:
    """A random name that no other replica has. Take one each time that a `Replica` is made."""
    return secrets.token_urlsafe(9)
