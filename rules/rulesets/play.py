"""Rolling for a verdict, with real dice or the app's, in as many steps as the book needs.

A procedure is plain code that asks a `Play` for each roll. When the answers so far run out, it stops and the
question goes to the players; with one more answer it is run again from the top. So nothing is kept between steps
but the list of answers, and a procedure must depend on nothing else.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from random import Random
from typing import Literal

from rules.errors import RulesError
from rules.files import suggestion
from rules.game import Game
from rules.rulesets.effects import Effect, applied
from rules.rulesets.shapes import Shape

Answer = int | str


@dataclass(frozen=True)
class Question:
    """`dice` wants their total, `number` a whole number, `choice` one of the choices."""

    kind: Literal["dice", "number", "choice"]
    label: str
    dice: str | None = None
    """Such as `2d6`."""
    minimum: int = 0
    maximum: int = 0
    choices: tuple[str, ...] = ()
    by_chance: bool = True
    """Whether the app can roll or draw it. If not, only the players know: the face of their own card, say."""


@dataclass(frozen=True)
class Roll:
    question: Question
    answer: Answer
    faces: tuple[int, ...] = ()
    """Each die, where the app rolled them in this step."""


@dataclass(frozen=True)
class Resolution:
    """How far the rolling has come. Apply the effects only once `question` is None."""

    question: Question | None
    rolls: tuple[Roll, ...]
    answers: tuple[Answer, ...]
    """Send these back, with the next answer added, to go on."""
    lines: tuple[str, ...]
    """What has happened so far, in words."""
    effects: tuple[Effect, ...]
    shapes: tuple[Shape, ...]
    """Where things really landed."""


class _Unanswered(Exception):
    def __init__(self, question: Question) -> None:
        self.question = question


class Play:
    """What a procedure rolls with, and where it tells the outcome."""

    def __init__(self, answers: Sequence[Answer], roller: Random | None) -> None:
        self._answers = answers
        self._roller = roller
        self._rolls: list[Roll] = []
        self._lines: list[str] = []
        self._effects: list[Effect] = []
        self._shapes: list[Shape] = []

    def roll(self, label: str, count: int = 2, sides: int = 6) -> int:
        """The total of the dice. Say in the label what it is for and what it needs."""
        question = Question("dice", label, f"{count}d{sides}", count, count * sides)
        if self._roller and len(self._rolls) >= len(self._answers):
            faces = tuple(self._roller.randint(1, sides) for _ in range(count))
            self._rolls.append(Roll(question, sum(faces), faces))
            return sum(faces)
        return int(self._answer(question))

    def pick(self, label: str, choices: Sequence[str]) -> str:
        """One of the choices at random, each entry as likely as any other."""
        question = Question("choice", label, choices=tuple(dict.fromkeys(choices)))
        if len(question.choices) == 1:
            return choices[0]
        if self._roller and len(self._rolls) >= len(self._answers):
            picked = self._roller.choice(choices)
            self._rolls.append(Roll(question, picked))
            return picked
        return str(self._answer(question))

    def ask(self, label: str, choices: Sequence[str]) -> str:
        """A choice that only the players can make."""
        return str(self._answer(Question("choice", label, choices=tuple(choices), by_chance=False)))

    def ask_number(self, label: str, minimum: int, maximum: int) -> int:
        """A number that only the players know."""
        return int(self._answer(Question("number", label, minimum=minimum, maximum=maximum, by_chance=False)))

    def say(self, line: str, *effects: Effect) -> None:
        """Tells one thing that happened, with what it changes."""
        self._lines.append(line)
        # A change that is made again counts at its later place, so that it wins over any in between.
        self._effects = list(dict.fromkeys(reversed([*self._effects, *effects])))[::-1]

    def now(self, game: Game) -> Game:
        """The game after the effects told so far, so that a second wound adds to the first."""
        return applied(game, self._effects)

    def show(self, *shapes: Shape) -> None:
        self._shapes.extend(shape for shape in shapes if shape not in self._shapes)

    def _answer(self, question: Question) -> Answer:
        if len(self._rolls) >= len(self._answers):
            raise _Unanswered(question)
        answer = self._answers[len(self._rolls)]
        if question.kind == "choice":
            if answer not in question.choices:
                advice = suggestion(str(answer), question.choices)
                raise RulesError(f'"{str(answer)[:60]}" does not answer "{question.label}". {advice}')
        elif type(answer) is not int or not question.minimum <= answer <= question.maximum:
            wanted = f"the total of {question.dice}" if question.dice else "a whole number"
            raise RulesError(
                f'{str(answer)[:60]} does not answer "{question.label}". '
                f"Enter {wanted}, from {question.minimum} to {question.maximum}."
            )
        self._rolls.append(Roll(question, answer))
        return answer

    def _run(self, procedure: "Procedure") -> Resolution:
        question = None
        try:
            procedure(self)
        except _Unanswered as stop:
            question = stop.question
        if len(self._answers) > len(self._rolls):
            raise RulesError(
                f"{len(self._answers)} rolls were entered, but this takes only {len(self._rolls)}. Remove the rest."
            )
        answers = tuple(roll.answer for roll in self._rolls)
        effects = () if question else tuple(self._effects)
        return Resolution(question, tuple(self._rolls), answers, tuple(self._lines), effects, tuple(self._shapes))


Procedure = Callable[[Play], None]


def run(procedure: Procedure, answers: Sequence[Answer] = (), roller: Random | None = None) -> Resolution:
    """Plays through the answers given. With a `roller`, the app rolls on as far as it can."""
    return Play(answers, roller)._run(procedure)
