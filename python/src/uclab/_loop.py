"""An event loop that waits for uclab where another would wait for its sockets."""

import asyncio
import math
import selectors
from collections.abc import Callable
from concurrent.futures import Executor
from typing import TypeVar

from uclab._channel import Channel, Message

T = TypeVar("T")


class VirtualLoop(asyncio.SelectorEventLoop):
    """It hands each message to `deliver`. Its clock runs only while a timer is waited for."""

    def __init__(self, channel: Channel, deliver: Callable[[Message], None]) -> None:
        super().__init__(_Selector(self._wait))
        self._channel = channel
        self._deliver = deliver
        self._now_ns = 0
        self._pollers: list[asyncio.Future[None]] = []
        self._has_worked_since_poll = False

    def time(self) -> float:
        return self._now_ns / 1e9

    def run_forever(self) -> None:
        _ = self._channel.start
        super().run_forever()

    def run_in_executor(
        self, executor: Executor | None, func: Callable[..., T], *args: object
    ) -> asyncio.Future[T]:
        """Runs `func` at once, since the turn must not end while a thread is still at work."""
        future: asyncio.Future[T] = self.create_future()
        try:
            future.set_result(func(*args))
        except Exception as error:
            future.set_exception(error)
        return future

    async def next_change(self) -> None:
        """Stands in for `sleep(0)` in a busy wait, which would never end the turn."""
        self._pollers.append(self.create_future())
        await self._pollers[-1]

    def _wait(self, timeout: float | None) -> None:
        """The loop has nothing to do for `timeout` seconds, or for ever."""
        if timeout == 0:
            self._has_worked_since_poll = True
        elif self._pollers and self._has_worked_since_poll:
            self._has_worked_since_poll = False
            pollers, self._pollers = self._pollers, []
            for poller in pollers:
                if not poller.cancelled():
                    poller.set_result(None)
        else:
            self._has_worked_since_poll = True
            self._end_turn(None if timeout is None else math.ceil(timeout * 1e9))

    def _end_turn(self, timeout_ns: int | None) -> None:
        message = self._channel.wait(timeout_ns)
        if message is None:
            self._now_ns += timeout_ns or 0
        else:
            self._now_ns += message.waited_ns
            self.call_soon(self._deliver, message)


class _Selector(selectors.SelectSelector):
    """No socket is ever ready: a party has no other network than uclab's."""

    def __init__(self, wait: Callable[[float | None], None]) -> None:
        super().__init__()
        self._wait = wait

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        self._wait(timeout)
        return []
