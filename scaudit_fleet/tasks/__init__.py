"""The Celery tasks: run a unit, call back, hold a lease, and reconcile."""
