"""Making a game without a text editor. Each edit turns one game into another, and the difference is recorded."""
