"""A shot's way through a vehicle, spending its energy on whoever and whatever it meets."""

from dataclasses import dataclass

from rules.pieces import Piece
from rules.rulesets.effects import Casualty, SetState
from rules.rulesets.play import Play
from rules.rulesets.twilight_2000.people import passes
from rules.rulesets.twilight_2000.tables import Card, Component, Sheet, card_of

_STEP_PERCENT = 10


@dataclass
class Shot:
    case: Sheet
    play: Play
    vehicle: Piece
    energy: int
    wrecked: bool = False

    @property
    def _card(self) -> Card:
        return card_of(self.case, self.vehicle)

    def hit_suspension(self) -> None:
        self._hit_component(self.case.book.components["tracks" if self._card.tracked else "wheels"])

    def pass_outside(self, *, tank: bool) -> None:
        if tank:
            self._hit_component(self._component("F"))
        if self.case.state(self.vehicle, "stowage") and self._meets("The stores outside"):
            self._hit_component(self._component("S"))
        for number in range(1, self.case.state(self.vehicle, "riders").whole + 1):
            if self._meets(f"Outside passenger {number}"):
                self._hit_person(f"outside passenger {number}")

    def pass_inside(self, contents: str, *, shuffled: bool, surely: bool) -> None:
        ahead = list(contents)
        while ahead and self.energy > 0 and not self.wrecked:
            letter = ahead[0]
            if shuffled:
                names = {self._name(each): each for each in ahead}
                letter = names[self.play.pick("What lies next in its way", list(names))]
            ahead.remove(letter)
            if self._is_person(letter):
                for person in self._people(letter):
                    if self.energy > 0 and (surely or self._meets(f"The {person}")):
                        self._hit_person(person)
            elif self._damage(self._component(letter)) < 100 and (
                surely or letter == "E" or self._meets(f"The {self._name(letter)}")
            ):
                self._hit_component(self._component(letter))
        if self.energy > 0 and not self.wrecked:
            self.play.say(f"{self.energy} energy is left, and goes out if the far side's armour cannot absorb it.")

    def _is_person(self, letter: str) -> bool:
        return letter in self.case.book.crew and not (letter == "L" and self._card.autoloader)

    def _name(self, letter: str) -> str:
        return self.case.book.crew[letter] if self._is_person(letter) else self._component(letter).key.replace("_", " ")

    def _people(self, letter: str) -> list[str]:
        if letter != "P":
            return [self._name(letter)]
        return [f"passenger {number + 1}" for number in range(self.case.state(self.vehicle, "passengers").whole)]

    def _component(self, letter: str) -> Component:
        if letter == "S":
            return Component(key="stores", multiplier=self.case.book.rulings.stores_multiplier)
        return self.case.book.components[letter]

    def _now(self) -> Piece:
        return self.play.now(self.case.game).piece(self.vehicle.name)

    def _damage(self, component: Component) -> int:
        return self.case.state(self._now(), component.key).whole

    def _meets(self, what: str) -> bool:
        return self.energy > 0 and passes(self.play, f"{what}: in its way", 50)

    def _hit_person(self, person: str) -> None:
        play = self.play
        location = self.case.book.locations["biped"][play.roll(f"Location on the {person}", 1, 10) - 1]
        hits = min(play.roll("Hits, first die", 1) * play.roll("Hits, multiplied by this die", 1), self.energy)
        self.energy -= hits
        play.say(f"The {person} takes {hits} hits in the {location}.")

    def _hit_component(self, component: Component) -> None:
        name, before = component.key.replace("_", " "), self._damage(component)
        if before >= 100:
            return
        if self.energy < component.multiplier:
            self.energy = 0
            self.play.say(f"The {name} stops it, unharmed.")
            return
        wanted = min(self.play.roll(f"Tenths of damage to the {name}", 1, 10), -((before - 100) // _STEP_PERCENT))
        steps = min(wanted, self.energy // component.multiplier)
        self.energy = self.energy - steps * component.multiplier if steps == wanted else 0
        percent = steps * _STEP_PERCENT
        total = min(before + percent, 100)
        state = "destroyed" if total == 100 else f"at {total}%"
        line = f"The {name} takes {percent}% damage and is {state}; {self.energy} energy goes on."
        self.play.say(line, SetState(self.vehicle.name, component.key, total))
        if component.key == "ammunition":
            self._cook_off(percent)
        elif component.key == "fuel":
            self._leak(percent, total)

    def _cook_off(self, percent: int) -> None:
        weapons, name = self.vehicle.weapons or self._card.weapons, self.vehicle.name
        explosive = any(self.case.book.weapons[weapon].rounds for weapon in weapons)
        if not explosive or not passes(self.play, "The ammunition explodes", percent):
            self.play.say(f"{percent}% of the ammunition is spoiled.")
        elif self._card.vented_ammunition:
            self.play.say("The ammunition blows out, sparing the crew.", SetState(name, "ammunition", 100))
        else:
            self.wrecked = True
            self.play.say(f"The ammunition explodes, destroying {name} and all aboard.", Casualty(name))

    def _leak(self, percent: int, total: int) -> None:
        case, vehicle = self.case, self._now()
        if (full := case.state(vehicle, "tank_litres").number) and case.state(vehicle, "litres").is_set:
            left = max(case.state(vehicle, "litres").number - full * percent / 100, 0)
            line = f"The tank now holds {full * (100 - total) / 100:g} litres, with {left:g} in it."
            self.play.say(line, SetState(vehicle.name, "litres", left))
        flashpoint = case.book.flashpoints[case.state(vehicle, "burns").text]
        if total >= flashpoint:
            self.wrecked = True
            self.play.say(f"{vehicle.name} catches fire and is lost.", Casualty(vehicle.name))
        if percent >= flashpoint:
            self.play.say(
                "It goes up at once: each occupant must pass Agility or burn in 1D6 places, for 1D6 x 1D6 each."
            )
