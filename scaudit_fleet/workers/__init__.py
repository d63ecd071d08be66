"""Processes: the Celery workers, and a private fleet of them on one machine."""
