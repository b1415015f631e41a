"""Tablesight: range, sight and cover for miniatures wargames, from a camera above the table."""
