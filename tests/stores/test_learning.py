"""What `learned` is taught in one process, another knows."""

from support.desk import Desk, seed_audits, teach_elsewhere


async def test_learned_is_shared_through_postgres(url, monkeypatch):
    seed_audits(monkeypatch.setattr)
    desk = Desk(store=url)
    assert (await desk.ask("my parcel is late", "shipping")).by == "auto"
    assert teach_elsewhere(url, 45).wait(120) == 0
    chosen = await desk.settled("the app crashes", "tech")
    assert (chosen.by, chosen.speaker) == ("learned", "tech")
