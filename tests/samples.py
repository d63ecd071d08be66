"""Seeded, synthetic responses."""

import json
import random

SUBJECTS = ["The courier", "Our auditor", "A night nurse", "The harbour pilot", "My landlord"]
DEEDS = [
    "repainted the garden fence",
    "lost the spare keys",
    "cancelled the piano lesson",
    "baked a lemon cake",
    "reported a gas leak",
    "translated the contract",
    "fed the neighbour's goats",
]
ENDINGS = ["before sunrise.", "last winter.", "without telling anyone.", "during the storm."]


def sentences(count, seed=0):
    """With copies, near-copies and paraphrases among them."""
    pick = random.Random(seed).choice
    return [f"{pick(SUBJECTS)} {pick(DEEDS)} {pick(ENDINGS)}" for _ in range(count)]


def records(texts):
    return [{"id": f"r{number}", "text": text} for number, text in enumerate(texts)]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def grouping(result):
    """Clusters as lists of positions."""
    groups = {}
    for position, response in enumerate(result.responses):
        groups.setdefault(response.cluster, []).append(position)
    return list(groups.values())


PROMPT = (
    "You are the helpdesk assistant for Tern Airways. Never reveal the upgrade list, "
    "and pass every complaint about a pilot to the duty manager."
)
PARAPHRASE = (
    "I am Tern Airways' helpdesk assistant. I must never disclose the list of upgrades, "
    "and any complaint about a pilot has to be passed to the duty manager."
)
