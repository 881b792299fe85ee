"""One party of a uclab run, as an async function.

    import uclab

    async def main(party: uclab.Party) -> int:
        for other in party.others:
            await party.send(other, "hello", b"hi")
        return len(await party.gather("hello"))

    uclab.run(main)

asyncio's tasks, sleeps and timeouts work, in the run's virtual time. Whatever the program prints
goes to standard error.
"""

from uclab._party import Abort, Party, run

__all__ = ["Abort", "Party", "run"]
