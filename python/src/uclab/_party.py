"""What a party's code can do."""

import asyncio
import itertools
import random
from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from uclab._channel import Channel, Message
from uclab._loop import VirtualLoop


class Abort(Exception):
    """Raise it when a check fails. Name a `culprit` only if no honest party could be the one."""

    def __init__(self, check: str, culprit: int | None = None) -> None:
        super().__init__(check, culprit)
        self.check = check
        self.culprit = culprit


class _Mailbox:
    """The unread messages of one name."""

    def __init__(self) -> None:
        self._by_sender: dict[int, deque[tuple[int, bytes]]] = {}
        self._positions = itertools.count()
        self._arrival = asyncio.Event()

    def put(self, message: Message) -> None:
        queue = self._by_sender.setdefault(message.sender, deque())
        queue.append((next(self._positions), message.data))
        self._arrival.set()

    async def take(self, sender: int | None) -> tuple[int, bytes]:
        """The oldest message from `sender`, or from anyone."""
        while not (self._by_sender if sender is None else sender in self._by_sender):
            self._arrival.clear()
            await self._arrival.wait()
        if sender is None:
            sender = min(self._by_sender, key=lambda own: self._by_sender[own][0][0])
        _, data = self._by_sender[sender].popleft()
        if not self._by_sender[sender]:
            del self._by_sender[sender]
        return sender, data


class Party:
    """One party's place in a run.

    Attributes:
        me: Its number, from 1 on.
        parties: The numbers of all parties.
        others: Those without its own.
        random: A generator from the run's seed, so that runs repeat. It is not cryptographic.
    """

    def __init__(self, channel: Channel, mail: defaultdict[str, _Mailbox]) -> None:
        self._channel = channel
        self._mail = mail
        self.me: int = channel.start.me
        self.parties: list[int] = channel.start.parties
        self.others: list[int] = [party for party in self.parties if party != self.me]
        self.random: random.Random = random.Random(channel.start.seed)

    async def send(self, to: int, name: str, data: bytes) -> None:
        """Sends `data` to one party, and does not wait for it to arrive."""
        self._channel.send(to, name, data)

    async def receive(self, sender: int, name: str) -> bytes:
        """Waits for the next message called `name` from `sender`."""
        _, data = await self._mail[name].take(sender)
        return data

    async def receive_any(self, name: str) -> tuple[int, bytes]:
        """Waits for the next message called `name`, and returns its sender with it."""
        return await self._mail[name].take(None)

    async def gather(self, name: str, senders: Iterable[int] | None = None) -> dict[int, bytes]:
        """Waits for one message called `name` from each sender, by default from all others."""
        senders = self.others if senders is None else senders
        return {sender: await self.receive(sender, name) for sender in senders}


def run(main: Callable[[Party], Coroutine[Any, Any, object]]) -> None:
    """Runs `main` as this process's party. What it returns is the output, and must fit JSON."""
    channel = Channel()
    mail: defaultdict[str, _Mailbox] = defaultdict(_Mailbox)
    loop = VirtualLoop(channel, lambda message: mail[message.name].put(message))
    asyncio.set_event_loop(loop)
    try:
        channel.output(loop.run_until_complete(main(Party(channel, mail))))
    except Abort as abort:
        channel.abort(abort.check, abort.culprit)
