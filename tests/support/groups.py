"""Teams that begin with a group, and members for them."""

import asyncio

from support.teams import team_of

from moot import Function
from moot.select import rule


def together(*members, then=(), store=None, variables=None, stop=(), max_turns=20, max_parallel=100, **terms):
    names = [getattr(member, "name", member) for member in members]
    rules = [rule(after="user", together=names, **terms), *(rule(after=names[0], to=one.name) for one in then)]
    settings = {"stop": stop, "max_turns": max_turns, "max_parallel": max_parallel}
    return team_of(*members, *then, select=rules, store=store, variables=variables, **settings)


def never(name):
    async def hang(chat):
        await asyncio.Event().wait()

    return Function(name, hang)


def says(name, reply):
    async def speak(chat):
        return reply

    return Function(name, speak)
