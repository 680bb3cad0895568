"""`Team`: a definition, with the ways to start, continue and read its chats."""

from __future__ import annotations

from collections.abc import AsyncGenerator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice
from typing import Any, TypedDict, Unpack, get_args

from msgspec.structs import replace

from moot.core import limits
from moot.core.decide.accept import as_seen
from moot.core.errors import InputError, TeamError, suggest
from moot.core.log import events as ev
from moot.core.log.chat import Chat
from moot.core.log.inputs import Answer, Approve, Input, Pick, Refuse, RosterChange, Say
from moot.core.log.result import Status
from moot.core.spec import display, validate
from moot.core.spec.frozen import freeze, helpful, name_of
from moot.core.spec.members import Human
from moot.core.spec.team import LiveObjects, Manager, TeamSpec
from moot.core.storable import check_input
from moot.core.transcripts import History
from moot.files import detached
from moot.models.scripted import Scripted, scripted_throughout
from moot.runtime.blocking import block_on
from moot.runtime.chat_files import StoredFiles, without_bytes
from moot.runtime.journal import Listener, RunSettings
from moot.runtime.loop import advance
from moot.runtime.opening import create, first_events, fork_log, owner_name
from moot.runtime.operations import Run
from moot.runtime.owners import Destination, erase_owner, export_owner
from moot.runtime.resources import Resources, model_problems
from moot.runtime.sending import require_no_repeat, send
from moot.runtime.streaming import events_of
from moot.runtime.work_folders import copied_files, delete_chat
from moot.stores import Store, StoreLike, Summary, open_store
from moot.stores.base import UnknownChatError
from moot.stores.states import current, state_of


class RunOptions(TypedDict, total=False):
    """The keyword arguments of `Team.run`, `Team.run_sync` and `Team.stream`."""

    chat: str | Chat | None
    owner: str | None
    resources: LiveObjects | None
    id: str | None
    variables: Mapping[str, Any] | None
    history: History | None
    dry_run: bool


_FOR_A_NEW_CHAT = "id", "variables", "history", "dry_run"


@helpful
@dataclass(frozen=True, eq=False)
class Team(TeamSpec):
    """A group of members, and the manager that chooses which of them speaks.

    One team can run any number of chats at once. It can also be a member of another team, or an agent's tool. If its
    definition has mistakes, building it raises `TeamError`.

    It also takes the member arguments `description`, `examples`, `handoffs`, `on_error`, `standby`, `needs` and `when`.

    Args:
        members: The agents, people, executors, functions and other teams that take part.
        manager: How speakers are chosen, and when the chat ends. The default is `Manager()`.
        name: The name under which its chats are listed, and by which an outer team knows it.
        instructions: Text that every agent is given before its own instructions.
        model: The model of the manager and of each agent that names none. It is `"provider:model"`, `"local"`, a name
            from `models`, a `Model`, or an object with a `complete` method.
        models: Models under names of your own, which the members and the manager can use.
        variables: The shared values with which each chat starts. `{name}` in instructions is replaced by a variable's
            value.
        secrets: A mapping from names to environment variables. Tools find the values in `Context.secrets`.
        resources: Objects that tools need, such as a database connection. Give a mapping, or a function of the chat
            that returns or yields one for each run.
        on_wait: A function `(chat, wait)` that is called when a chat begins to wait for a person. It may be async.
        store: Where chats are kept: the path of a SQLite file, a Postgres URL, or another team's `store`. By default
            they are kept in memory.
    """

    store: StoreLike = field(default=None, kw_only=True, repr=False)
    # `dataclasses.replace` passes this on, which is how a copy knows what it was given anew.
    _copied: tuple[object, object] | None = field(default=None, kw_only=True, repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self._copied and isinstance(self.model, Scripted) and self.model is not self._copied[0]:
            # A copy for a test must reach neither a provider nor the original's store.
            freeze(
                self,
                **scripted_throughout(self, self.model),
                store=None if self.store is self._copied[1] else self.store,
            )
        store = open_store(self.store)
        freeze(self, store=store, _copied=(self.model, store))
        found = list(islice(validate.problems(self), limits.MISTAKES))
        if len(self.roster) == len(self.members) and isinstance(self.manager, Manager):
            found += model_problems(self._resources)
            found += self._resources.code_problems()
        if found:
            raise TeamError(list({problem.path: problem for problem in reversed(found)}.values())[::-1])

    def _repr_html_(self) -> str:
        return display.team_html(self)

    def _repr_mimebundle_(self, **_: object) -> dict[str, str]:
        return {"text/plain": display.team_text(self), "text/html": self._repr_html_()}

    @cached_property
    def _resources(self) -> Resources:
        return Resources(self, self._store)

    @property
    def _store(self) -> Store:
        return open_store(self.store)

    async def run(self, message: str | Input | None = None, **options: Unpack[RunOptions]) -> Chat:
        """Runs a chat until it stops or has to wait for a person, and returns the `Chat`.

        If the chat fails, this raises `ChatError`. To resume a chat where it broke off, give `chat` and no message.

        Args:
            message: The user's text, or a `Say`, `Pick`, `Approve`, `Refuse`, `Cancel`, `Join` or `Leave`.
            chat: The chat to continue, as a `Chat` or an id. Without it, a new chat starts.
            owner: The user of your application to whom a new chat belongs. With `chat`, someone else's chat raises
                `NotFoundError`.
            resources: Objects for tools, which are added to the team's `resources` for this run.
            id: The id of a new chat. By default moot makes one.
            variables: Starting values for a new chat, which take the place of the team's values of the same names.
            history: The messages with which a new chat begins: a `Chat`, its `to_dict()`, or a list of mappings with
                `speaker` and `text`.
            dry_run: Whether a new chat only tries the routing, without calling a model or your code.
        """
        return await self._run(message, options, None)

    def run_sync(self, message: str | Input | None = None, **options: Unpack[RunOptions]) -> Chat:
        """Does what `run` does, for code that is not async. It takes the same arguments, and works in notebooks too."""
        return block_on(self._run(message, options, None))

    def stream(
        self, message: str | Input | None = None, **options: Unpack[RunOptions]
    ) -> AsyncGenerator[ev.Event, None]:
        """Runs a chat and yields its events, for use in `async for`. It takes the same arguments as `run`.

        The last event is a `Result`, whose `chat` is what `run` would have returned. If you leave the loop early, the
        chat is cancelled and can be resumed. Nothing happens until you ask for the first event, so that is when a
        refusal such as `BusyError` is raised.
        """
        return events_of(lambda listener: self._run(message, options, listener))

    async def send(self, chat: str | Chat, message: str | Input, *, id: str | None = None) -> bool:
        """Sends a message to a chat without running the chat.

        Returns True if another task or process is running the chat, and so will read the message.

        Args:
            chat: A `Chat` or its id.
            message: Anything that `run` takes as a message.
            id: An id of your own for the message. If you send it again with the same id, it counts once.
        """
        state = await state_of(self._store, _id_of(chat))
        sent = as_seen(_input(message), chat.waits) if isinstance(chat, Chat) else _input(message)
        return await send(self._resources, state, sent, id)

    async def chat(self, id: str, *, owner: str | None = None) -> Chat:
        """Reads a chat from the store, and returns it as a `Chat`.

        Args:
            id: The chat's id.
            owner: If this is given, someone else's chat raises `NotFoundError`.
        """
        chat = await current(self._store, id)
        if owner is not None and chat.owner != owner_name(owner):
            raise UnknownChatError(id)
        return chat.of_team(self._resources.typed, StoredFiles(self._store, id))

    async def chats(
        self,
        limit: int | None = None,
        *,
        owner: str | None = None,
        status: Status | None = None,
        search: str | None = None,
        waiting_for: str | None = None,
    ) -> list[Summary]:
        """Lists the chats in the store, the latest first.

        Each item is a summary with the chat's `id`, `team`, `owner`, `status`, stop `reason`, `task`, `turns`,
        `tokens`, `usd`, `created` and `updated`.

        Args:
            limit: The most chats to list. By default all are listed.
            owner: Lists only this owner's chats.
            status: Lists only the chats that are `"running"`, `"waiting"`, `"finished"` or `"failed"`.
            search: Lists only the chats that have all these words.
            waiting_for: Lists only the chats that are waiting for this person or role.
        """
        if status is not None and status not in get_args(Status):
            raise InputError(f"there is no status {status!r}; {suggest(str(status), get_args(Status))}")
        owner = owner_name(owner)
        return await self._store.chats(limit, owner=owner, status=status, search=search, waiting_for=waiting_for)

    async def delete(self, chat: str | Chat) -> None:
        """Removes a chat from the store for good.

        Args:
            chat: A `Chat` or its id.
        """
        await delete_chat(self._store, _id_of(chat))

    async def export(self, owner: str, to: Destination) -> int:
        """Writes an owner's chats, files and lessons to a zip file, and returns the number of chats.

        Args:
            owner: The owner's name.
            to: A path, or a file that is open for writing bytes.
        """
        return await export_owner(self._store, owner, to)

    async def erase(self, owner: str) -> int:
        """Removes an owner's chats, files and lessons for good, and returns the number of chats.

        Chats that are running are cancelled first.

        Args:
            owner: The owner's name.
        """
        return await erase_owner(self._store, owner)

    async def fork(self, chat: str | Chat, at: int, *, speaker: str | None = None, id: str | None = None) -> Chat:
        """Copies the start of a chat into a new chat, and returns the copy. To continue it, pass it to `run`.

        Args:
            chat: The original, as a `Chat` or an id. It is not changed.
            at: The number of the first turn to leave out.
            speaker: The member who takes that turn. By default the manager chooses.
            id: The id of the copy. By default moot makes one.
        """
        original = await self._store.read(_id_of(chat))
        log = fork_log(self, original, at, speaker, id)
        async with copied_files(original, log):
            state = await create(self._store, log)
        return Chat(state, unattended=True).of_team(self._resources.typed, StoredFiles(self._store, state.started.id))

    async def _run(self, message: str | Input | None, options: RunOptions, listener: Listener | None) -> Chat:
        if unknown := options.keys() - RunOptions.__annotations__:
            raise TypeError(f"unknown argument '{unknown.pop()}'; use message, {', '.join(RunOptions.__annotations__)}")
        sent, chat = None if message is None else _input(message), options.get("chat")
        owner, settings = options.get("owner"), RunSettings(listener, resources=options.get("resources"))
        if chat is not None:
            if extra := next((key for key in _FOR_A_NEW_CHAT if options.get(key)), None):
                raise InputError(f"`{extra}` is for a new chat, and `chat` continues one; give only one of them")
            return await advance(
                self._resources, self._store, _id_of(chat), await self._going_on(chat, sent, owner), settings
            )
        id, dry_run = options.get("id"), options.get("dry_run", False)
        variables, history = options.get("variables"), options.get("history")
        log = first_events(self, sent, id=id, variables=variables, history=history, dry_run=dry_run, owner=owner)
        if not dry_run:
            self._resources.prepare()
        state = await create(self._store, log)
        if listener:
            for event in without_bytes(log)[0]:
                listener.hear(event)
        return await advance(self._resources, self._store, state.started.id, Run(), settings)

    async def _going_on(self, chat: str | Chat, sent: Input | None, owner: str | None) -> Run:
        if owner is not None:
            await self.chat(_id_of(chat), owner=owner)
            sent = replace(sent, by=owner) if isinstance(sent, Approve | Refuse) and not sent.by else sent
        if sent is not None and (isinstance(chat, Chat) or isinstance(sent, Answer)):
            if not isinstance(chat, Chat):
                await require_no_repeat(self._store, chat, sent)
            sent = as_seen(sent, (chat if isinstance(chat, Chat) else await self.chat(chat)).waits)
        return Run(sent and await StoredFiles(self._store, _id_of(chat)).keep_those_of(sent))


def stand_in(started: ev.Started, store: Store) -> Team:
    """Enough of a team to cancel or write to a chat whose own has no file, or one that is gone or broken."""
    return Team([Human(name) for name in started.members], store=store)


def _id_of(chat: str | Chat) -> str:
    return chat.id if isinstance(chat, Chat) else chat


def _input(message: str | Input) -> Input:
    if not isinstance(message, str | Input):
        kinds = "Say, Pick, Approve, Refuse, Cancel, Join or Leave"
        raise InputError(f"a message is text, or a {kinds}; not {type(message).__name__}")
    if isinstance(message, str):
        return Say(message)
    if isinstance(message, Say | Pick):
        message = replace(message, speaker=name_of(message.speaker))
    elif isinstance(message, RosterChange):
        message = replace(message, name=name_of(message.name))
    if isinstance(message, Say):
        detached(message.files)
    check_input(message)
    return message
