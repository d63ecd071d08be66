"""Grouping texts, as pure functions over arrays: no Celery, no Redis, no torch."""
