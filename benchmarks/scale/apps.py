"""Two ASGI apps for the load benchmark, each run on uvicorn as a host would run its own.

python -m benchmarks.scale.apps             # a relay that checks and stores nothing
python -m benchmarks.scale.apps STORE_URL   # dotboard, mounted in a FastAPI app
"""

import sys
from collections import defaultdict

import uvicorn
from fastapi import FastAPI

from dotboard.cli.web_server import listen
from dotboard.server import BoardServer

_rooms = defaultdict(list)


async def relay(scope, receive, send) -> None:
    """Sends each frame to everybody on the same path, its sender included."""
    await receive()
    await send({"type": "websocket.accept"})
    room = _rooms[scope["path"]]
    room.append(send)
    await send({"type": "websocket.send", "bytes": b"welcome"})
    while (message := await receive())["type"] == "websocket.receive":
        for send_to in room:
            await send_to({"type": "websocket.send", "bytes": message["bytes"]})
    room.remove(send)


if __name__ == "__main__":
    app = relay
    if sys.argv[1:]:
        app = FastAPI()
        app.mount("/", BoardServer(sys.argv[1]))
    bound, url = listen("127.0.0.1", 0)
    print(f"Serving on {url}", flush=True)
    uvicorn.Server(uvicorn.Config(app, lifespan="off", log_level="warning")).run([bound])
