"""The game as immutable values, its file, the geometry of the table, and the rulesets."""
