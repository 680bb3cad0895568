"""What `learned` is taught in one process, another knows."""

import subprocess
import sys
from pathlib import Path

from learned.conftest import Desk

TEACHER = "import asyncio, sys; from learned.conftest import Desk; asyncio.run(Desk(store=sys.argv[1]).teach(45))"


async def test_learned_is_shared_through_postgres(url):
    desk = Desk(store=url)
    assert (await desk.ask("my parcel is late", "shipping")).by == "auto"
    subprocess.run([sys.executable, "-c", TEACHER, url], cwd=Path(__file__).parents[1], check=True)
    chosen = await desk.settled("the app crashes", "tech")
    assert (chosen.by, chosen.speaker) == ("learned", "tech")
