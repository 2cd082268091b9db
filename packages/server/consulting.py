"""Awaits the host's `authorize` for one connection, while the board goes on."""

import asyncio
import time
from collections.abc import Sequence

from ..sync.policy.hooks import AuthorizationRequest, AuthorizationResult, Hooks, TryLater

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 5.0
_HOLD_S = 0.05  # how long a verdict may wait for later ones, to share their commit


async def consult(
    hooks: Hooks, requests: Sequence[AuthorizationRequest]
) -> list[AuthorizationResult]:
    """The verdicts on the first petitions, in order. It waits for at least one."""
    results, began, retry_s = list[AuthorizationResult](), time.monotonic(), _FIRST_RETRY_S
    while len(results) < len(requests) and not (results and time.monotonic() - began > _HOLD_S):
        try:
            results.append(await hooks.authorize(requests[len(results)]))
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            results.append(hooks.cancelled(requests[len(results)]))
        except TryLater:
            if results:
                break
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)
    return results
