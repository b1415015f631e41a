"""The battle as one audience knows it. All that is told to a role is worked out from this, and from nothing else."""

import re
import threading
from bisect import bisect_left
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from rules.geometry import Scene
from rules.rulesets import Ruleset, Situation
from server.access import Role
from server.battle import Battle, Entry, State, first_known_to, known_to, renumbered
from server.battle.rulebook import ruleset_in_force
from server.errors import ServerError

MOST_ANSWERS_KEPT = 256
MOST_ENTRIES_IN_A_TURN = 900

_Answer = TypeVar("_Answer")


class Knowledge:
    """One moment. The log is numbered afresh for each audience, since a gap would betray a hidden move."""

    def __init__(self, battle: Battle, role: Role, whole: State, numbers: list[int], turn_start: State) -> None:
        self.sees_all = role.is_referee
        self.side = role.side
        self.whole = whole
        """With all that is hidden. Never send anything from it."""
        self.state = whole if self.sees_all else known_to(role.side, whole)
        self.game = self.state.game
        self.log_length = len(numbers)
        self.secrets = whole.items.keys() - self.state.items.keys()
        self._turn_start = turn_start
        self._role = role
        self._battle = battle
        self._numbers = numbers
        self._answers: dict[Hashable, Any] = {}
        self._lock = threading.Lock()

    @cached_property
    def ruleset(self) -> Ruleset[Any]:
        return ruleset_in_force(self.game)

    @cached_property
    def scene(self) -> Scene:
        return self.ruleset.scene(self.game)

    @cached_property
    def situation(self) -> Situation:
        start = self._turn_start if self.sees_all else known_to(self.side, self._turn_start)
        return replace(self.state.situation, turn_start=start.game if self.state.playing else None)

    def this_turn(self) -> list[Entry]:
        """The latest entries of this turn, as they were recorded. Pass each through `told`."""
        since = max(self._turn_start.number, self.whole.number - MOST_ENTRIES_IN_A_TURN)
        return list(self._battle.entries(since, self.whole.number))

    def earlier(self, true_number: int) -> "Knowledge":
        """What this audience knew just after that entry."""
        then = self._battle.state_at(true_number)
        return Knowledge(self._battle, self._role, then, [], _turn_start(self._battle, then))

    @property
    def may_see_pictures(self) -> bool:
        """A camera cannot keep a secret."""
        hidden = (self.whole.items[name] for name in self.secrets)
        return not any(item.pose or item.tag for item in hidden)

    def remembered(self, question: Hashable, work_out: Callable[[], _Answer]) -> _Answer:
        """Works an answer out once for all the phones of a side, until the table as they know it changes."""
        answer: _Answer | None = self._answers.get(question)
        if answer is None:
            answer = work_out()
            with self._lock:
                if len(self._answers) >= MOST_ANSWERS_KEPT:
                    del self._answers[next(iter(self._answers))]
                self._answers[question] = answer
        return answer

    def inherit_answers(self, before: "Knowledge") -> None:
        """They still hold after a note, a roll of dice or a move that this audience knows nothing of."""
        if before._turn_start is self._turn_start and replace(before.state, number=self.state.number) == self.state:
            self._answers, self._lock = before._answers, before._lock

    def betrayed_by(self, text: str) -> set[str]:
        """The hidden things that it names."""
        return {name for name in self.secrets if name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)}

    def discreet(self, sentences: Iterable[str]) -> list[str]:
        return [sentence for sentence in sentences if not self.betrayed_by(sentence)]

    def true_number(self, number: int) -> int:
        """The battle's own number for an entry of this audience's log."""
        if not 0 <= number < self.log_length:
            raise ServerError(f"The log has no entry {number}. Reload the page.")
        return self._numbers[number]

    def own_number(self, true_number: int) -> int:
        """This audience's number for that entry, or else for the next that it knows."""
        return bisect_left(self._numbers, true_number)

    def entries(self, first: int, most: int) -> Iterator[tuple[Entry, Entry]]:
        """Entries from this audience's number `first`: each as it may be told, and as it was recorded."""
        if wanted := self._numbers[first : min(first + most, self.log_length)]:
            for entry in self._battle.entries(wanted[0] - 1, wanted[-1]):
                if told := self.told(entry):
                    yield renumbered(told, self._numbers), entry

    def told(self, entry: Entry) -> Entry | None:
        return entry if self.sees_all else known_to(self.side, entry, self.whole)

    def state_at(self, true_number: int) -> State:
        state = self._battle.state_at(true_number)
        return state if self.sees_all else known_to(self.side, state, self.whole)


class Knowers:
    """Keeps each audience's knowledge up to date, reading every entry only once."""

    def __init__(self, battle: Battle) -> None:
        self._battle = battle
        self._latest: dict[tuple[bool, str | None], tuple[Knowledge, list[int]]] = {}
        self._guarded: dict[int, Entry] = {}  # the entries that are not plain for all to see
        self._read_to = -1
        self._turn_start: State | None = None
        self._lock = threading.Lock()

    def of(self, role: Role) -> Knowledge:
        audience = role.is_referee, role.side
        with self._lock:
            whole = self._battle.state
            before, numbers = self._latest.get(audience, (None, []))
            if before and before.whole is whole:
                return before
            if before and first_known_to(role.side, before.whole) == first_known_to(role.side, whole):
                numbers.extend(self._known_numbers(role, before.whole.number, whole))
            else:
                numbers = list(self._known_numbers(role, -1, whole))
            if self._turn_start is None or not _same_turn(self._turn_start, whole):
                self._turn_start = _turn_start(self._battle, whole)
            knowledge = Knowledge(self._battle, role, whole, numbers, self._turn_start)
            if before:
                knowledge.inherit_answers(before)
            self._latest[audience] = knowledge, numbers
            return knowledge

    def _known_numbers(self, role: Role, since: int, whole: State) -> Iterable[int]:
        if role.is_referee:
            return range(since + 1, whole.number + 1)
        for entry in self._battle.entries(self._read_to, whole.number):
            if entry.visible_to is not None or entry.hidden:
                self._guarded[entry.number] = entry
            self._read_to = entry.number
        numbers = range(max(since + 1, first_known_to(role.side, whole)), whole.number + 1)
        return [at for at in numbers if at not in self._guarded or known_to(role.side, self._guarded[at], whole)]


def _same_turn(one: State, other: State) -> bool:
    return (one.playing, one.turn) == (other.playing, other.turn)


def _turn_start(battle: Battle, now: State) -> State:
    def is_this_turn(number: int) -> bool:
        return _same_turn(battle.state_at(number), now)

    return battle.state_at(bisect_left(range(now.number), True, key=is_this_turn))
