"""Exit statuses, apart from 0 for done."""

RISK_FOUND, BAD_INPUT, FAILED = 1, 2, 3
