"""The routes that list and copy the examples."""


def test_every_example_can_be_copied_and_tried(blank):
    examples = blank.http.get("/api/examples").json()["examples"]
    assert len(examples) >= 10
    for example in examples:
        assert example["description"]
        file = blank.http.post(f"/api/examples/{example['id']}").json()["file"]
        assert blank.listed()[file]["members"] == example["members"]
        chat = blank.rested(blank.start(file, example["task"], dry_run=True))
        assert chat["status"] in ("finished", "waiting"), example
    assert blank.http.post("/api/examples/own_agents").status_code == 404


def test_a_second_copy_overwrites_nothing_and_has_a_name_of_its_own(blank, write):
    mine = write("travel/tools.py", "# mine")
    files = [blank.http.post("/api/examples/travel").json()["file"] for _ in range(2)]
    assert files == ["travel-2/team.yaml", "travel-3/team.yaml"]
    assert [(team["name"], team["errors"]) for team in blank.listed().values()] == [("travel", 0), ("travel-2", 0)]
    assert mine.read_text() == "# mine"
