"""What people can change in play. Each kind checks itself against the asker's role and knowledge, and gives events."""

from typing import Annotated

from pydantic import Field, RootModel

from server.changes import pieces, table
from server.changes.change import Change

__all__ = ["AnyChange", "Change"]

_Kinds = (
    pieces.Switch
    | pieces.Weapon
    | pieces.Move
    | pieces.Place
    | pieces.Path
    | pieces.Halt
    | pieces.Turret
    | pieces.Casualty
    | pieces.Hide
    | pieces.PutBack
    | table.Turn
    | table.Conditions
    | table.SetOptions
    | table.Lay
    | table.Remove
    | table.Note
    | table.Override
    | table.SetUpAgain
)


class AnyChange(RootModel[Annotated[_Kinds, Field(discriminator="kind")]]):
    pass
