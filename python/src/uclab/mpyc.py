"""Runs an MPyC program, unmodified, as a party: `python3 -m uclab.mpyc PROGRAM [ARGUMENT...]`.

Party 1 is MPyC's party 0. The output is the list of the lines that the program prints.
"""

import asyncio
import contextlib
import io
import os
import runpy
import sys
import types

from uclab._channel import Channel
from uclab._streams import StreamLoop

# Nothing is bound to it. It only tells the parties apart.
FIRST_PORT = 11365


def _start_mpyc(loop: StreamLoop, arguments: list[str]) -> None:
    """MPyC reads its options and takes its loop when it is imported."""
    index = int(os.environ["UCLAB_PARTY"]) - 1
    placement = [f"-M{os.environ['UCLAB_PARTIES']}", f"-I{index}", f"-B{FIRST_PORT}"]
    sys.argv = [*arguments, *placement, "--no-uvloop"]
    asyncio.set_event_loop(loop)
    try:
        import mpyc.runtime
    except ModuleNotFoundError as error:
        sys.exit(f"{error}. Install MPyC for {sys.executable}.")

    if mpyc.runtime.mpc.options.ssl:
        sys.exit("uclab has channels of its own. Leave out --ssl.")

    async def sleep(delay: float) -> None:
        """MPyC's barriers are busy waits."""
        await (asyncio.sleep(delay) if delay else loop.next_change())

    mpyc.runtime.asyncio = types.SimpleNamespace(**{**vars(asyncio), "sleep": sleep})


def main(arguments: list[str]) -> None:
    if not arguments:
        sys.exit("Usage: python3 -m uclab.mpyc PROGRAM [ARGUMENT...]")
    channel = Channel()
    _start_mpyc(StreamLoop(channel, FIRST_PORT), arguments)
    sys.path[0] = os.path.dirname(os.path.abspath(arguments[0]))
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        try:
            runpy.run_path(arguments[0], run_name="__main__")
        except SystemExit as ending:
            if ending.code:
                raise
    # A program that has never run its loop has not yet read its first line.
    _ = channel.start
    channel.output(printed.getvalue().splitlines())


if __name__ == "__main__":
    main(sys.argv[1:])
