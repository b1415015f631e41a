"""Who a report is for, and the battle as they may know it."""

from collections.abc import Iterator
from dataclasses import dataclass

from server.battle import Battle, Entry, State, known_to


@dataclass(frozen=True)
class Reader:
    """A side, or with None a spectator."""

    side: str | None
    knows_all: bool = False

    def state(self, state: State, now: State) -> State:
        return state if self.knows_all else known_to(self.side, state, now)

    def entry(self, entry: Entry, now: State) -> Entry | None:
        return entry if self.knows_all else known_to(self.side, entry, now)

    def replay(self, battle: Battle, now: State) -> Iterator[tuple[Entry | None, State]]:
        """Each entry up to `now`, or None for a secret one, with the table after it. That table is not filtered."""
        for entry, state in battle.replay():
            if entry.number > now.number:
                return
            yield self.entry(entry, now), state


EVERYTHING = Reader(None, knows_all=True)
