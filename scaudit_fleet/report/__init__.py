"""Shows a result: as JSON, as files, and on a terminal."""
