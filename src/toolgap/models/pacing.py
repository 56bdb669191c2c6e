"""How many requests are in flight, and how long a failed one waits before its next try."""

import asyncio
import random
from collections import deque

from toolgap.models.failures import Cause, Failure

FIRST_WAIT = 0.5
LONGEST_WAIT = 15.0
LONGEST_RETRY_AFTER = 300.0
TRIES = 5
THROTTLE_PATIENCE = 75.0  # outlasts a limit per minute
OUTAGE_PATIENCE = 30.0


class Limit:
    """Halves when the provider pushes back, and grows by one for each round of replies."""

    def __init__(self, ceiling: int) -> None:
        self.ceiling = ceiling
        self.size = float(ceiling)
        self.cuts = 0
        self._in_flight = 0
        self._waiting: deque[asyncio.Future[None]] = deque()

    async def __aenter__(self) -> None:
        if self._in_flight < int(self.size) and not self._waiting:
            self._in_flight += 1
            return
        turn = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            await turn
        except asyncio.CancelledError:
            self._in_flight -= not turn.cancelled()
            self._admit()
            raise

    async def __aexit__(self, *_: object) -> None:
        self._in_flight -= 1
        self._admit()

    def grow(self) -> None:
        self.size = min(self.ceiling, self.size + 1 / self.size)

    def cut(self, cuts_when_sent: int) -> None:
        """Requests that were sent together are refused together, and count as one push."""
        if cuts_when_sent == self.cuts:
            self.size = max(1.0, self.size / 2)
            self.cuts += 1

    def _admit(self) -> None:
        while self._waiting and self._in_flight < int(self.size):
            if not (turn := self._waiting.popleft()).done():
                self._in_flight += 1
                turn.set_result(None)


class Retries:
    """One request's tries."""

    def __init__(self) -> None:
        self.failures = 0
        self._faults = 0
        self._waited = 0.0

    def wait_after(self, failure: Failure, outage: float) -> float | None:
        """Seconds to wait, or None to give up. `outage` is how long every request has been failing."""
        self.failures += 1
        if failure.cause is Cause.THROTTLED:
            spent = max(self._waited, outage) > THROTTLE_PATIENCE
        else:
            self._faults += 1
            spent = self._faults >= (2 if outage > OUTAGE_PATIENCE else TRIES)
        asked = failure.retry_after or 0.0
        if spent or asked > LONGEST_RETRY_AFTER:
            return None
        backoff = min(LONGEST_WAIT, FIRST_WAIT * 2.0 ** (self.failures - 1))
        wait = max(asked + backoff * random.uniform(0, 0.25), backoff * random.uniform(0.5, 1))
        self._waited += wait
        return wait
