"""Awaits the host's `authorize` for one connection, while the board goes on."""

import asyncio
import time
from collections.abc import Sequence

from ..sync.hooks import Hooks, Petition, TryLater, Verdict

_FIRST_RETRY_S = 0.05
_LAST_RETRY_S = 5.0
_HOLD_S = 0.05  # how long a verdict may wait for later ones, to share their commit


async def consult(hooks: Hooks, petitions: Sequence[Petition]) -> list[Verdict]:
    """The verdicts on the first petitions, in order. It waits for at least one."""
    verdicts, began, retry_s = list[Verdict](), time.monotonic(), _FIRST_RETRY_S
    while len(verdicts) < len(petitions) and not (verdicts and time.monotonic() - began > _HOLD_S):
        try:
            verdicts.append(await hooks.authorize(petitions[len(verdicts)]))
        except asyncio.CancelledError:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            verdicts.append(hooks.cancelled(petitions[len(verdicts)]))
        except TryLater:
            if verdicts:
                break
            await asyncio.sleep(retry_s)
            retry_s = min(2 * retry_s, _LAST_RETRY_S)
    return verdicts
