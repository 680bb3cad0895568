"""A team to edit, and the editor's parts."""

import re

from playwright.sync_api import expect
from ruamel.yaml import YAML

from .pages import button

TEAM = """\
# A comment at the top.
model: local   # beside a value

members:
  # Above a member.
  writer: Draft the text.
  critic:
    instructions: Find its faults.
  judge: {instructions: Decide.}

manager:
  first: writer
  select: [auto]
  stop: {after: judge}  # the last word
"""


def node(page, name):
    return page.locator(f'[data-node="{name}"]')


def field(page, label):
    return page.get_by_role("tabpanel", name="Design").get_by_label(label, exact=True)


def pick(page, menu, item):
    button(page, menu).click()
    page.get_by_role("menu").get_by_text(re.compile(f"^{item}")).click()


def offer(page, kind):
    return page.get_by_role("dialog").get_by_role("button", name=re.compile(f"^{kind}"))


def drag(page, source, target, kind):
    node(page, source).hover()
    page.mouse.down()
    box = node(page, target).bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2, steps=2)
    page.mouse.up()
    offer(page, kind).click()


def save(page, file):
    page.keyboard.press("ControlOrMeta+s")
    expect(button(page, "Saved")).to_be_visible()
    return YAML(typ="safe").load(file)


def yaml_box(page):
    page.get_by_role("tab", name="YAML").click()
    return page.get_by_role("tabpanel", name="YAML").get_by_role("textbox")
