"""Waldiez conditions that would multiply without end if they were written out in full."""

import json

import pytest
from importers.exports import agent, converted, flow, link, when

from moot import teamfile


def test_cycles_of_conditions_keep_their_shortest_redirects_and_fit_a_team_file():
    names = [f"m{number}" for number in range(9)]
    links = [link(a, b, condition=when(f"${{{a}}} == '{b}'")) for a in names for b in names if a != b]
    team, report = converted(flow(*map(agent, names), links=links))
    rules = team["manager"]["select"]
    for onward in names[2:]:
        redirect = {"after": "m0", "when": f'vars.m0 == "m1" && vars.m1 == "{onward}"', "to": onward}
        assert rules.index(redirect) < rules.index({"after": "m0", "when": 'vars.m0 == "m1"', "to": "m1"})
    assert "may reply before its conditions pass the floor on" in report
    assert len(teamfile.read("team.yaml", text=json.dumps(team)).team().manager.selectors) == 1000


@pytest.mark.parametrize(("before", "after"), [("len(", ")"), ("1<(", ")<2"), ("${l}==(", ")")])
def test_an_expression_that_doubles_at_each_level_is_dropped(before, after):
    links = [link("a", "b", condition=when(before * 45 + "${v}" + after * 45))]
    _, report = converted(flow(agent("a"), agent("b"), links=links, contextVariables={"l": [1]}))
    assert "dropped a -> b: the handoff, whose condition" in report
