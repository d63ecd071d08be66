"""Evidence that a response leaks a reference, and the verdict on it. Pure: no Celery, no Redis."""
