"""asyncio's connections between parties, carried by uclab's messages.

A party connects to parties with higher numbers alone, and to each once at a time. So the first
bytes from a lower one open a connection, and an empty message closes it.
"""

import asyncio
from collections import defaultdict, deque
from collections.abc import Callable

from uclab._channel import Channel, Message
from uclab._loop import VirtualLoop

MESSAGE = "stream"

Factory = Callable[[], asyncio.Protocol]


class StreamLoop(VirtualLoop):
    """A loop on which the port of party 1 is `first_port`, and the others' follow it."""

    def __init__(self, channel: Channel, first_port: int) -> None:
        super().__init__(channel, self._arrive)
        self._first_port = first_port
        self._listener: Factory | None = None
        self._streams: dict[int, _Stream] = {}
        self._unread: defaultdict[int, deque[bytes]] = defaultdict(deque)

    async def create_server(  # type: ignore[override]
        self, factory: Factory, **_: object
    ) -> "_Server":
        self._listener = factory
        for peer in list(self._unread):
            self.call_soon(self._read, peer)
        return _Server(self._stop_listening)

    async def create_connection(  # type: ignore[override]
        self, factory: Factory, host: str, port: int, **_: object
    ) -> tuple[asyncio.Transport, asyncio.Protocol]:
        stream = self._open(port - self._first_port + 1, factory)
        return stream, stream.protocol

    def _stop_listening(self) -> None:
        self._listener = None

    def _open(self, peer: int, factory: Factory) -> "_Stream":
        stream = _Stream(
            factory(),
            send=lambda data: self._channel.send(peer, MESSAGE, data),
            on_close=lambda: self._close(peer),
        )
        self._streams[peer] = stream
        stream.protocol.connection_made(stream)
        return stream

    def _close(self, peer: int) -> None:
        self.call_soon(self._streams.pop(peer).protocol.connection_lost, None)

    def _arrive(self, message: Message) -> None:
        self._unread[message.sender].append(message.data)
        self._read(message.sender)

    def _read(self, peer: int) -> None:
        unread = self._unread[peer]
        while unread:
            if peer not in self._streams:
                if self._listener is None or peer > self._channel.start.me:
                    return
                self._open(peer, self._listener)
            if data := unread.popleft():
                self._streams[peer].protocol.data_received(data)
            else:
                self._close(peer)


class _Server:
    def __init__(self, close: Callable[[], None]) -> None:
        self.close = close


class _Stream(asyncio.Transport):
    """What is written in one pass of the loop leaves as one message, as TCP would join it."""

    def __init__(
        self,
        protocol: asyncio.Protocol,
        send: Callable[[bytes], None],
        on_close: Callable[[], None],
    ) -> None:
        super().__init__()
        self.protocol = protocol
        self._send = send
        self._on_close = on_close
        self._unsent = bytearray()

    def write(self, data: "bytes | bytearray | memoryview") -> None:
        if not self._unsent:
            asyncio.get_running_loop().call_soon(self._flush)
        self._unsent += data

    def close(self) -> None:
        self._flush()
        self._send(b"")
        self._on_close()

    def _flush(self) -> None:
        if self._unsent:
            self._send(bytes(self._unsent))
            self._unsent.clear()
