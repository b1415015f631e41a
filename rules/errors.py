"""The one kind of error that this package raises on purpose."""


class RulesError(Exception):
    """A game, a ruleset or a question about them makes no sense. The message gives the cause and the cure."""
