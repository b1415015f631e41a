"""What each role is told, as plain JSON. Nothing here knows of HTTP, or of any one rulebook."""
