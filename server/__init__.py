"""The running game: placing pieces, the battle log, the HTTP API and the pages."""
