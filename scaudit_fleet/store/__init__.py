"""The only code that knows how Redis is laid out."""
