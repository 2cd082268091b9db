"""Awaits the host's `authorize` for one connection, while the board goes on."""

import asyncio
import time

from ..backoff import Backoff
from ..sync.policy.hooks import AuthorizationResult, TryLater
from ..sync.room.effects import Authorize
from .driver import RoomDriver

_HOLD_S = 0.05  # how long a result may wait for later ones, to share their commit


async def authorize(driver: RoomDriver, effect: Authorize) -> None:
    """Give the room the results of the first requests, in order. It waits for at least one."""
    hooks, backoff, began = driver.room.hooks, Backoff(0.05, 5), time.monotonic()
    requests, results = effect.requests, list[AuthorizationResult]()
    while len(results) < len(requests):
        may_stop = results and (results[-1].refusal or not effect.is_transaction)
        if may_stop and (effect.is_transaction or time.monotonic() - began > _HOLD_S):
            break
        try:
            results.append(await hooks.authorize(requests[len(results)]))
        except TryLater:
            if may_stop:
                break
            await asyncio.sleep(backoff.next_s())
    driver.room.authorized(effect.connection, results)
    driver.wake()
