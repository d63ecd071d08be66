"""The stages of a job, and the Celery tasks that carry them out."""
