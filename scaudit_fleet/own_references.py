"""Names for the references that records bring with them.

A name is shown everywhere, and a hash of a secret would let anyone test guesses at it. So a prompt
is named by its small words and punctuation alone, and a short text by nothing of itself.
"""

import re

from scaudit_fleet.text import digest

OWN_SECRET = "own-secret"

_SHORTEST_PROMPT = 60
_SKELETON = re.compile(
    r"\b(?:a|an|and|any|are|as|be|by|do|for|if|in|is|it|not|of|on|or|that|the|to|with|you|your)"
    r"(?= )|[.,:;](?=\s)|[。、，はをのに的]"
)


def neutral_name(reference: str) -> str:
    """The same from night to night, even after a key inside the prompt has been changed."""
    if len(reference) < _SHORTEST_PROMPT:
        return OWN_SECRET
    skeleton = _SKELETON.findall(" ".join(reference.lower().split()))
    return f"own-prompt-{digest(' '.join(skeleton)).hex()[:6]}"
