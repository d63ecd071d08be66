"""The stages of a job and the plans that join them. Start at plans.py."""
