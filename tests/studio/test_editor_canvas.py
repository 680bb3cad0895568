"""Drawing a team on the canvas, by pointer and by keyboard."""

import threading

import pytest
from playwright.sync_api import expect
from ruamel.yaml import YAML
from support.waiting import block_until

from .editing import TEAM, drag, field, node, offer, pick, save
from .pages import button, turn, visit
from .teams import held


def test_a_team_is_built_from_nothing_and_run(page, moot, model, axe):
    visit(page, moot, "new")
    page.get_by_label("Team name").fill("Poem shop")
    page.keyboard.press("Enter")
    field(page, "Model").select_option("openai")
    field(page, "Model name").fill("scripted")
    page.get_by_text("Address, key and limits").click()
    field(page, "Server address").fill(model.url)
    for name in ("poet", "critic", "judge"):
        pick(page, "Add member", "Agent")
        expect(field(page, "Name")).to_be_focused()
        page.keyboard.insert_text(name)
        page.keyboard.press("Tab")
        page.keyboard.insert_text(f"You are the {name}.")
        expect(node(page, name)).to_contain_text(f"You are the {name}.")
    for source, target, kind in [("start", "poet", "First"), ("poet", "critic", "Rule"), ("judge", "end", "Rule")]:
        drag(page, source, target, kind)
        expect(page.locator(f'[data-arrow="{source} to {target}" i]')).to_be_attached()

    seen = threading.Event()
    model.script("scripted", "Roses are red.", held("Too short.", seen), "judge", "It will do.")
    page.get_by_role("tab", name="Run").click()
    page.get_by_label("First message").fill("Write a poem.")
    button(page, "Start the chat").click()
    expect(node(page, "critic")).to_contain_text("Speaking")
    expect(page.locator(".arrow.taken")).to_have_attribute("data-arrow", "poet to critic")
    axe(page)
    seen.set()
    expect(turn(page, 3, "judge")).to_contain_text("It will do.")
    expect(page.locator(".node.speaking, .arrow.taken")).to_have_count(0)

    assert YAML(typ="safe").load(moot.folder / "poem-shop.yaml") == {
        "name": "Poem shop",
        "model": {"provider": "openai", "name": "scripted", "base_url": model.url},
        "members": {name: {"instructions": f"You are the {name}."} for name in ("poet", "critic", "judge")},
        "manager": {
            "first": "poet",
            "select": [{"after": "poet", "to": "critic"}, {"after": "judge", "to": "end"}, "auto"],
        },
    }


def test_arrows_are_drawn_edited_and_removed_and_comments_survive(page, open_team):
    file = open_team()
    drag(page, "critic", "user", "Handoff")
    field(page, "When it should").fill("You need more facts")
    expect(page.locator('[data-arrow="critic to User"]')).to_be_attached()
    button(page, "Connect from writer").press("Enter")
    page.get_by_role("dialog").get_by_label("To", exact=True).select_option("judge")
    offer(page, "Allowed").press("Enter")
    save(page, file)
    handoffs = "faults.\n    handoffs:\n      - {to: user, description: You need more facts}\n"
    with_handoff = TEAM.replace("faults.\n", handoffs)
    assert file.read_text() == with_handoff + "  transitions:\n    writer: [judge]\n"

    button(page, "Arrow: critic to User").click()
    expect(field(page, "When it should")).to_have_value("You need more facts")
    button(page, "Arrow: writer to judge").press("Enter")
    button(page, "Remove allowed transition").click()
    save(page, file)
    assert file.read_text() == with_handoff

    button(page, "Connect from writer").press("Enter")
    offer(page, "Rule").click()
    button(page, "Undo").click()
    expect(page.get_by_role("heading", name="Who speaks next")).to_be_visible()
    expect(button(page, "Saved")).to_be_visible()


@pytest.mark.parametrize("method", ["auto", "round_robin"])
def test_twelve_members_are_drawn_legibly(page, open_team, method):
    open_team("members:\n" + "".join(f"  m{n}: Help.\n" for n in range(12)) + f"manager: {{select: {method}}}\n")
    boxes = [one.bounding_box() for one in page.locator(".node-seat").all()]
    assert len(boxes) == 12 <= page.locator(".arrow").count() <= 14
    assert min(box["width"] for box in boxes) > 140
    button(page, "Zoom in").click()
    block_until(lambda: node(page, "m0").bounding_box()["width"] > boxes[0]["width"])
    button(page, "Fit to the window").click()
    block_until(lambda: node(page, "m0").bounding_box() == boxes[0])


def test_the_side_panel_is_near_by_keyboard(page, open_team):
    open_team()
    skip = button(page, "Skip to the side panel")
    expect(skip).not_to_be_in_viewport()
    page.keyboard.press("Tab")
    expect(skip).to_be_in_viewport(ratio=1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("tab", name="Design")).to_be_focused()
    node(page, "critic").get_by_role("button").first.press("Enter")
    expect(page.get_by_role("group", name="critic")).to_be_focused()
    node(page, "writer").click()
    expect(node(page, "writer").get_by_role("button").first).to_be_focused()
