"""Each stage has a `plan`, which splits its work into units, and a `run`, which does one.

Both depend only on what earlier steps stored, so either may be repeated by any worker.
"""
