"""Order dice and the activation deck."""

from fractions import Fraction

from rules.pieces import Piece
from rules.rulesets.book import Switch
from rules.rulesets.combat_patrol.tables import Patrol
from rules.rulesets.combat_patrol.units import heads, leader_of, quality, unit_has, unit_name
from rules.rulesets.effects import Effect, SetCondition, SetState
from rules.rulesets.play import Play
from rules.rulesets.verdict import Odds, Verdict

NUMBER_CARDS = tuple(f"{colour} {number}" for colour in ("red", "black") for number in range(1, 7))
DECK = (*NUMBER_CARDS, "green", "elite", "reshuffle")
_FREES_THE_PINNED = 6


def order_dice(case: Patrol) -> Verdict:
    def resolve(play: Play) -> None:
        play.say("The activation deck is shuffled.", SetCondition("cards_drawn", ""))
        for head in heads(case):
            _roll_die(case, play, head)

    return case.conclude(Verdict(f"Roll an order die for each of {len(heads(case))} units", procedure=resolve))


def activation_card(case: Patrol) -> Verdict:
    before = _drawn(case)
    if "reshuffle" in before:
        case.forbid("over", "Reshuffle has been drawn, so the turn is over.")
        before = []
    left = [card for card in DECK if card not in before]
    odds = [Odds("The next card ends the turn", Fraction(1, len(left)))]
    for head in heads(case):
        if die := _die(case, head):
            # Of its own cards and Reshuffle, each is equally likely to come first.
            cards = sum(_answers(case, head, die, card) for card in left)
            odds.append(Odds(f"{unit_name(head)} (die {die}) acts before then", Fraction(cards, cards + 1)))
    case.assume("The odds of acting leave out the Green and Elite cards.")

    def resolve(play: Play) -> None:
        dice = {head: _die(case, head) or _roll_die(case, play, head) for head in heads(case)}
        drawn = [*before, play.pick("Activation card", left)]
        if drawn[-1] == "green":
            drawn.append(play.pick("The card after Green", [card for card in left if card != "green"]))
        shown = ", then ".join(drawn[len(before) :]).capitalize()
        play.say(f"{shown}.", SetCondition("cards_drawn", ", ".join(drawn)), SetCondition("volley_open", False))
        if drawn[-1] == "reshuffle":
            play.say("The turn ends.")
            for head, die in dice.items():
                if die == _FREES_THE_PINNED:
                    _unpin(case, play, head)
        else:
            _activate(case, play, _called(case, play, dice, drawn), drawn[-1])

    return case.conclude(Verdict(f"{len(left)} cards left", odds=tuple(odds), procedure=resolve))


def new_turn(case: Patrol) -> tuple[Effect, ...]:
    """The deck is shuffled, and last turn's dice and movement cards are picked up."""
    effects: list[Effect] = [SetCondition("cards_drawn", "")] if case.condition("cards_drawn") else []
    if case.condition("volley_open"):
        effects.append(SetCondition("volley_open", False))
    for piece in case.game.pieces:
        effects += [
            SetState(piece.name, key, Switch.AUTO) for key in ("order_die", "allowance") if case.state(piece, key)
        ]
        if case.state(piece, "reacting"):
            effects.append(SetState(piece.name, "reacting", False))
    return tuple(effects)


def _drawn(case: Patrol) -> list[str]:
    cards = (card.strip().lower() for card in case.condition("cards_drawn").text.split(","))
    return list(dict.fromkeys(card for card in cards if card in DECK))


def _die(case: Patrol, head: Piece) -> int:
    """0 until it is rolled."""
    dice = (case.state(man, "order_die").whole for man in (head, *case.muster(head)))
    return next(filter(None, dice), 0)


def _roll_die(case: Patrol, play: Play, head: Piece) -> int:
    die = play.roll(f"Order die for {unit_name(head)}", 1, 6)
    play.say(f"{unit_name(head)} acts on a {die}.", SetState(head.name, "order_die", die))
    return die


def _answers(case: Patrol, head: Piece, die: int, card: str) -> bool:
    return card == f"black {die}" or (card == f"red {die}" and not unit_has(case, head, "pinned"))


def _called(case: Patrol, play: Play, dice: dict[Piece, int], drawn: list[str]) -> list[Piece]:
    """The units that act on the last card drawn."""
    guts = {head: quality(case, leader_of(case, head) or head, "guts") for head in dice}
    if drawn[-1] != "elite":
        barred = "green" if drawn[-2:-1] == ["green"] else None
        return [head for head, die in dice.items() if _answers(case, head, die, drawn[-1]) and guts[head] != barred]
    previous = next((card for card in reversed(drawn) if card in NUMBER_CARDS), None)
    # Elite has no colour of its own, so a pinned unit cannot act on it when it comes first.
    previous = previous or f"red {play.roll('Elite came first: the number that acts', 1, 6)}"
    return [head for head, die in dice.items() if _answers(case, head, die, previous) and guts[head] == "elite"]


def _activate(case: Patrol, play: Play, called: list[Piece], card: str) -> None:
    if not called:
        play.say("Nobody acts.")
        return
    sides = list(dict.fromkeys(head.side or head.name for head in called))
    while sides:
        side = play.pick("Opposing units tie: the side that goes next", sides)
        sides.remove(side)
        for head in (head for head in called if (head.side or head.name) == side):
            markers = sum(case.state(man, "morale_markers").whole for man in case.muster(head))
            first = f", after drawing for its morale markers ({markers})" if markers else ""
            play.say(f"{unit_name(head)} acts{first}.", *_begin_activation(case, head))
            if card == f"black {_FREES_THE_PINNED}":
                _unpin(case, play, head)


def _begin_activation(case: Patrol, head: Piece) -> list[Effect]:
    """Marks where this activation starts in each man's moves, as a unit may act twice in a turn."""
    effects: list[Effect] = []
    for man in case.game.unit_of(head):
        effects.append(SetState(man.name, "activated_turn", case.situation.turn))
        if (moves := len(case.situation.moves_of(man.name))) != case.state(man, "earlier_moves").whole:
            effects.append(SetState(man.name, "earlier_moves", moves))
        if case.state(man, "allowance").is_set:
            effects.append(SetState(man.name, "allowance", Switch.AUTO))
    return effects


def _unpin(case: Patrol, play: Play, head: Piece) -> None:
    if freed := [SetState(man.name, "pinned", False) for man in case.muster(head) if case.state(man, "pinned")]:
        play.say(f"{unit_name(head)} is no longer pinned.", *freed)
