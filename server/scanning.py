"""One picture of a whole table, read for a game."""

from dataclasses import dataclass

from calibration.camera import Lens
from rules.game import Game
from server.camera.briefing import brief_of
from server.camera.placing import Placement, place, unfound_hills_warning
from vision.pictures import Picture, grey_of
from vision.quality import exposure_warning
from vision.reader.reading import prepare
from vision.registering import Registration, calibrate
from vision.surveying import read_table


@dataclass(frozen=True)
class Scan:
    registration: Registration
    placement: Placement
    game: Game  # with everything that was seen in its place

    @property
    def missing(self) -> list[int]:
        """The tags of the game that were not seen, or not in one place only."""
        return sorted(item.tag for item in self.game.items if item.tag and item.name not in self.placement.located)

    @property
    def warnings(self) -> list[str]:
        read = [*self.placement.located.values(), *self.placement.unknown.values()]
        return [
            *self.registration.calibration.warnings,
            *exposure_warning([*(at.sighting for at in read), *self.registration.marks]),
            *unfound_hills_warning(self.game),
            *(
                f"Tag {tag} is in two places, and was left out. Take one away."
                for tag in sorted(self.placement.doubled)
            ),
            *(f"{name} may be misplaced: {at.doubt}." for name, at in self.placement.located.items() if at.doubt),
        ]

    def caveats(self, *names: str) -> list[str]:
        """What a ruling about these pieces must admit."""
        located, tags = self.placement.located, {item.name: item.tag for item in self.game.items}
        unseen = [
            f"{name} was not seen, and is where the game file puts it."
            for name in names
            if tags.get(name) and name not in located
        ]
        doubted = [
            f"{name} may be misplaced: {located[name].doubt}."
            for name in names
            if name in located and located[name].doubt
        ]
        return [*unseen, *doubted, *self.registration.calibration.caveats, *unfound_hills_warning(self.game)]


def scan(game: Game, picture: Picture, lens: Lens | None = None) -> Scan:
    prepare()
    grey, brief = grey_of(picture), brief_of(game, lens)
    registration = calibrate(grey, brief.layout)
    placement = place(game, registration.calibration, read_table(grey, registration, brief))
    return Scan(registration, placement, placement.applied_to(game))
