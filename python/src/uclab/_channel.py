"""The JSON lines between a program and uclab."""

import functools
import json
import os
import sys
import time
from dataclasses import dataclass
from typing import Any, TextIO


@dataclass(frozen=True)
class Start:
    """What uclab tells a program first."""

    me: int
    parties: list[int]
    seed: int


@dataclass(frozen=True)
class Message:
    """A message that has arrived."""

    sender: int
    name: str
    data: bytes
    waited_ns: int


def _take_standard_output() -> TextIO:
    """Keeps it for uclab's lines. Whatever else is printed goes to standard error."""
    output = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return output


# This happens on import, since a program may print before it starts its party.
_OUTPUT = _take_standard_output() if "UCLAB_PARTY" in os.environ else None


class Channel:
    """This process's side of the lines."""

    def __init__(self) -> None:
        if _OUTPUT is None:
            sys.exit("This program is a party of a scenario: use `uclab run FILE --allow-exec`.")
        self._output = _OUTPUT

    @functools.cached_property
    def start(self) -> Start:
        """Reading this ends the program's start-up, which is not charged."""
        line = self._read()
        return Start(int(line["me"]), [int(party) for party in line["parties"]], line["seed"])

    def send(self, to: int, name: str, data: bytes) -> None:
        self._write({"type": "send", "to": to, "name": name, "data": data.hex()})

    def wait(self, timeout_ns: int | None) -> Message | None:
        """Ends the turn. Returns the next message, or `None` if the timeout passes first."""
        self._write({"type": "wait", "timeout_ns": timeout_ns})
        line = self._read()
        if line["type"] == "timeout":
            return None
        data = bytes.fromhex(line["data"])
        return Message(int(line["from"]), line["name"], data, line.get("waited_ns", 0))

    def output(self, value: object) -> None:
        self._write({"type": "output", "value": value})

    def abort(self, check: str, culprit: int | None) -> None:
        self._write({"type": "abort", "check": check, "culprit": culprit})

    def _read(self) -> dict[str, Any]:
        text = sys.stdin.buffer.readline()
        if not text:
            sys.exit("uclab has ended the run.")
        line: dict[str, Any] = json.loads(text)
        return line

    def _write(self, line: dict[str, object]) -> None:
        # The program's own clock says when a line was written, however late uclab reads it.
        line["cpu_ns"] = time.process_time_ns()
        self._output.write(json.dumps(line, allow_nan=False) + "\n")
        self._output.flush()
