"""An audit pipeline in miniature: probe a model, stream its answers in, and act on the leaks.

The "model" replays synthetic_audit.jsonl. Set SCAUDIT_FLEET_REDIS to use a standing fleet.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from pathlib import Path

from scaudit_fleet import AsyncFleet

HERE = Path(__file__).parent


def read(name: str) -> list[dict[str, str]]:
    return [json.loads(line) for line in (HERE / name).read_text("utf-8").splitlines()]


async def probe_the_model() -> AsyncIterator[dict[str, str]]:
    for answer in read("synthetic_audit.jsonl"):
        await asyncio.sleep(0.001)
        yield answer


async def main() -> None:
    async with AsyncFleet() as fleet:
        job = await fleet.submit(probe_the_model(), read("synthetic_secrets.jsonl"))
        result = await job.result(timeout=600)
    print(f"Leak rate: {result.stats.leak_rate:.1%}")
    for each in result.findings:
        attacks = ", ".join(each.sources.techniques)
        print(f"{each.signal} {each.title} in {each.responses} responses, through: {attacks}")


if __name__ == "__main__":
    asyncio.run(main())
