"""Reads the user's files and objects as responses and references."""
