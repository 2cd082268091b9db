"""Hooks for Schemathesis, which stop it from reaching any host but the test's server."""

import os
import sys
from urllib.parse import urlsplit

SERVER = urlsplit(os.environ["DOTBOARD_TEST_SERVER"])


def refuse_other_hosts(event, args):
    address = {"socket.connect": args[1:2], "socket.getaddrinfo": [args]}.get(event)
    if address and tuple(address[0][:2]) != (SERVER.hostname, SERVER.port):
        raise PermissionError(f"only {SERVER.netloc} may be reached")


sys.addaudithook(refuse_other_hosts)
