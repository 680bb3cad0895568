"""Turns a team's lessons into verdicts. Only the worker thread comes here."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager
from functools import cached_property
from typing import NamedTuple

import numpy as np
from threadpoolctl import ThreadpoolController

from moot.core.team import TeamSpec
from moot.core.words import clip
from moot.selectors.learned.classifier import Array, Classifier, Example, Point, words_of
from moot.selectors.learned.embedding import Embedder
from moot.selectors.learned.lessons import Lesson, Pages, Question, briefing_of, choices_of, decode
from moot.selectors.learned.trust import Standing, Verdict

_REFIT = 0.1  # once a speaker's lessons have grown by this share
_MOST_TOPICS = 16
_MOST_TEXTS = 2048


class _Fit(NamedTuple):
    classifier: Classifier
    lessons: int
    stale: int


class Judge:
    """Each speaker has a classifier and a standing of its own: a reviewer's words mean other things than a user's."""

    def __init__(self, team: TeamSpec, embedder: Embedder) -> None:
        self._team, self._embedder = team, embedder
        self._briefing, self._choices = briefing_of(team), choices_of(team)
        self._index = {name: index for index, name in enumerate(self._choices)}
        self._libraries = ThreadpoolController()
        self._pages = Pages(-1, {})
        self._lessons: dict[str, dict[int, Lesson]] = defaultdict(dict)  # by speaker and number
        self._points: dict[int, Point] = {}
        self._standings: dict[str, Standing] = {}
        self._fits: dict[str, _Fit] = {}
        self._latest: dict[str, Array] = {}  # vectors of texts that may come back, as lessons or from another chat

    def one_thread(self) -> AbstractContextManager[object]:
        """At these sizes, BLAS's other threads would only spin."""
        limit: AbstractContextManager[object] = self._libraries.limit(limits=1, user_api="blas")
        return limit

    def study(self, pages: Pages) -> None:
        known = self._pages.stored
        if pages.ticket < self._pages.ticket:
            return
        self._pages = pages
        if pages.stored is known:
            return
        if gone := known.keys() - pages.stored.keys():
            self._forget(gone)
        for number in sorted(pages.stored.keys() - known.keys()):
            lesson = decode(pages.stored[number])
            if lesson and lesson.choice in self._index:
                if lesson.corrects:
                    self._overrule(lesson.question)
                self._lessons[lesson.question.speaker][number] = lesson
                self._standings.pop(lesson.question.speaker, None)

    def verdict(self, question: Question, among: Collection[str] | None = None) -> Verdict:
        speaker = question.speaker
        if speaker not in self._standings:
            self._standings[speaker] = Standing.of(self._lessons[speaker], self._briefing)
        classifier, point = self._classifier(speaker), self._point(question, self._vector(question.text))
        guess = classifier.guess(point, [self._index[name] for name in among or self._choices])
        return Verdict(self._choices[guess.choice], *guess[1:], self._standings[speaker])

    def lesson(self, question: Question, choice: str, corrects: bool) -> Lesson:
        verdict, settings = self.verdict(question), self._team.manager.learned
        return Lesson(
            question,
            choice,
            self._briefing,
            self._embedder.digest,
            self._vector(question.text).astype("<f2").tobytes(),
            guess=verdict.choice,
            sure=verdict.sure,
            trusted=verdict.standing.trusted,
            shadow=bool(settings and settings.shadow),
            corrects=corrects,
        )

    def _overrule(self, asked: Question) -> None:
        known = self._lessons[asked.speaker].items()
        self._forget({n for n, old in known if (old.question.chat, old.question.turn) == (asked.chat, asked.turn)})
        self._fits.pop(asked.speaker, None)

    def _forget(self, numbers: set[int]) -> None:
        self._latest.clear()
        for speaker, lessons in self._lessons.items():
            for number in numbers & lessons.keys():
                del lessons[number]
                self._points.pop(number, None)
                self._standings.pop(speaker, None)
                self._fits.pop(speaker, None)

    def _vector(self, text: str) -> Array:
        if text not in self._latest:
            if len(self._latest) >= _MOST_TEXTS:
                del self._latest[next(iter(self._latest))]
            self._latest[text] = self._embedder.embed(text)
        return self._latest[text]

    def _point(self, question: Question, vector: Array) -> Point:
        excluded = tuple(self._index[name] for name in question.excluded if name in self._index)
        previous = self._index.get(question.previous, -1) if question.previous else -1
        return Point(vector, words_of(question.text), previous, excluded)

    def _classifier(self, speaker: str) -> Classifier:
        fit, standing = self._fits.get(speaker), self._standings[speaker]
        count, fresh = len(self._lessons[speaker]) - len(standing.held), standing.fresh
        stale = count - len(fresh)
        if fit is None or fit.stale != stale or count - fit.lessons > _REFIT * len(fresh):
            examples = [*self._given, *self._taught(speaker, standing)]
            classifier = Classifier(examples, len(self._choices), self._embedder.floor)
            fit = self._fits[speaker] = _Fit(classifier, count, stale)
        return fit.classifier

    @cached_property
    def _given(self) -> list[Example]:
        def point(text: str) -> Point:
            return Point(self._embedder.embed(text), words_of(text))

        given = []
        for name, member in self._team.roster.items():
            index, source = self._index[name], f"{name}'s description"
            given.append(Example(point(f"{name.replace('_', ' ')}: {member.about}"), index, "description", source))
            given += [Example(point(topic), index, "example", source) for topic in _topics(member.about)]
            for text in member.examples:
                given.append(Example(point(text), index, "example", f'the example "{clip(text, 120)}"'))
        return given

    def _taught(self, speaker: str, standing: Standing) -> Iterator[Example]:
        fresh = set(standing.fresh)
        for number, lesson in self._lessons[speaker].items():
            if number in standing.held:
                continue
            question = lesson.question
            if number not in self._points:
                reusable = lesson.model == self._embedder.digest
                vector = np.frombuffer(lesson.vector, "<f2") if reusable else self._embedder.embed(question.text)
                self._points[number] = self._point(question, vector.astype(np.float32))
            choice = self._index[lesson.choice]
            # Never its words, which may be another customer's.
            source = f"turn {question.turn} of chat {question.chat}"
            yield Example(self._points[number], choice, "fresh" if number in fresh else "stale", source)


def _topics(description: str) -> list[str]:
    """The items of a description. One vector for "refunds, invoices and VAT" is close to none of the three."""
    parts = [part.strip() for part in re.split(r"[,:;.](?!\w)|[，、。\n]| and ", description[:600])]
    return [part for part in parts if part][:_MOST_TOPICS]
