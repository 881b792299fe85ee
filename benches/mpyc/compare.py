"""Holds uclab's prediction for an MPyC program against real runs over delayed TCP connections.

    python3 benches/mpyc/compare.py UCLAB PROGRAM [ARGUMENT...]

The real parties talk on this machine, through a relay that holds all bytes for half a round trip.
Their time is that which MPyC logs at party 0, which leaves out start-up and connecting.
"""

import asyncio
import json
import os
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

PARTIES = 3
ROUND_TRIP_MS = 50
RUNS = 15
HOST = "127.0.0.1"


async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    """Copies one direction of a connection, late."""
    under_way: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue()

    async def read() -> None:
        while True:
            data = await reader.read(1 << 16)
            under_way.put_nowait((time.monotonic() + ROUND_TRIP_MS / 2000, data))
            if not data:
                return

    reading = asyncio.create_task(read())
    while True:
        due, data = await under_way.get()
        await asyncio.sleep(due - time.monotonic())
        if not data:
            break
        writer.write(data)
    writer.close()
    await reading


async def start_relay(port: int) -> asyncio.Server:
    async def relay(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        for _ in range(2000):
            try:
                far_reader, far_writer = await asyncio.open_connection(HOST, port)
            except ConnectionRefusedError:
                await asyncio.sleep(0.005)
                continue
            await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))
            return

    return await asyncio.start_server(relay, HOST, 0)


def free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


async def real_seconds(program: list[str]) -> float:
    ports = [free_port() for _ in range(PARTIES)]
    relays = [await start_relay(port) for port in ports]
    parties = []
    for index in range(PARTIES):
        addresses = [f"-P{HOST}:{relay.sockets[0].getsockname()[1]}" for relay in relays]
        addresses[index] = f"-P:{ports[index]}"
        command = [sys.executable, *program, *addresses]
        parties.append(await asyncio.create_subprocess_exec(*command, stdout=subprocess.PIPE))
    logs = await asyncio.wait_for(asyncio.gather(*(party.communicate() for party in parties)), 600)
    # The relays have yet to pass on that the connections are closed.
    await asyncio.sleep(2 * ROUND_TRIP_MS / 1000)
    for relay in relays:
        relay.close()
    times = re.findall(r"elapsed time: (\d+):(\d+):([\d.]+)", logs[0][0].decode())
    if not times:
        sys.exit("The real run has logged no time.")
    return sum(3600 * int(hours) + 60 * int(mins) + float(secs) for hours, mins, secs in times)


def predicted_seconds(uclab: str, program: list[str]) -> list[float]:
    command = json.dumps([sys.executable, "-m", "uclab.mpyc", *program])
    lines = [
        "protocol = 'process'",
        f"runs = {RUNS}",
        f"params = {{ n = {PARTIES}, command = {command} }}",
        f"network = {{ rtt = '{ROUND_TRIP_MS}ms', transport = 'tcp' }}",
    ]
    with tempfile.TemporaryDirectory() as folder:
        scenario = Path(folder, "mpyc.toml")
        scenario.write_text("\n".join(lines))
        printed = subprocess.check_output([uclab, "run", str(scenario), "--allow-exec", "--json"])
    runs = json.loads(printed)["points"][0]["runs"]
    print(*runs[0]["artifacts"]["outputs"]["1"], sep="\n")
    return [run["phases"][0]["latency_ns"] / 1e9 for run in runs]


def main(uclab: str, script: str, *arguments: str) -> None:
    program = [os.path.abspath(script), *arguments]
    predicted = predicted_seconds(uclab, program)
    real = [asyncio.run(real_seconds(program)) for _ in range(RUNS)]
    for name, times in [("predicted", predicted), ("real", real)]:
        print(f"{name}: {statistics.median(times):.3f} s ({min(times):.3f} to {max(times):.3f})")
    print(f"error: {statistics.median(predicted) / statistics.median(real) - 1:+.1%}")


if __name__ == "__main__":
    main(*sys.argv[1:])
