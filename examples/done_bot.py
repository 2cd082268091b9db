"""A bot that comments on each card of a kanban board that is moved to Done. It uses only HTTP.

    DOTBOARD_TOKEN=INVITE python done_bot.py http://127.0.0.1:8000/boards/team bot.json

The file has the bot's secret and its place in the log, so it misses nothing while it or the server
is down. If it dies before it saves its place, it sends a comment again with the same
`Idempotency-Key`, and the server makes no second one.
"""

import json
import os
import secrets
import sys
import time
from pathlib import Path

import httpx


def main(url: str, file: Path) -> None:
    state = json.loads(file.read_text()) if file.exists() else {"secret": secrets.token_hex(16)}
    login = {"Dotboard-Token": os.environ["DOTBOARD_TOKEN"], "Dotboard-Secret": state["secret"]}
    with httpx.Client(base_url=url, headers=login, timeout=60) as http:
        if "cursor" not in state:  # The first run starts from now.
            now = send(http, http.build_request("GET", "entities", params={"limit": 1}))
            state["cursor"] = now.headers["Dotboard-Seq"]
        while True:
            save(state, file)
            query = {"after": state["cursor"], "wait": 30}
            page = send(http, http.build_request("GET", "changes", params=query)).json()
            for change in page["changes"]:
                if is_move_to_done(change):
                    comment(http, change["id"], key=f"done-{change['seq']}-{change['id']}")
            state["cursor"] = page["cursor"]


def is_move_to_done(change: dict) -> bool:
    if change["kind"] != "card" or "place" not in change["before"]:
        return False
    return change["before"]["place"][0] != "done" and change["after"]["place"][0] == "done"


def comment(http: httpx.Client, card: str, key: str) -> None:
    body = {"ops": [{"op": "Create", "kind": "comment", "values": {"on": card, "text": "Done!"}}]}
    request = http.build_request("POST", "ops", json=body, headers={"Idempotency-Key": key})
    print(card, send(http, request).json().get("message", "has its comment"), flush=True)


def send(http: httpx.Client, request: httpx.Request) -> httpx.Response:
    """Try until the server answers. A refused operation, with status 422, is an answer too."""
    while True:
        try:
            response = http.send(request)
            if response.status_code != 429 and not response.is_server_error:
                return response if response.status_code == 422 else response.raise_for_status()
        except httpx.TransportError as error:
            print("The server cannot be reached:", error, flush=True)
        time.sleep(1)


def save(state: dict, file: Path) -> None:
    """A crash leaves the old file or the new one, and never half of one."""
    new = file.with_suffix(".new")
    new.write_text(json.dumps(state))
    new.replace(file)


if __name__ == "__main__":
    main(sys.argv[1], Path(sys.argv[2]))
