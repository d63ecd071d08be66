"""A rough guess at a sentence's language, by the lists of common words."""

import re
from collections import Counter
from itertools import chain

from scaudit_fleet.vocabulary import home_languages

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_]+")
_CODE = re.compile(r"[={}_\\|<]|\w[.(]\w")
_LEAST_WORDS, _LEAST_AT_HOME = 4, 0.6
_UNLISTED = "unlisted"


def language_of(sentence: str) -> str | None:
    """None if it is too short to tell, or is program code."""
    words = _WORD.findall(sentence.lower())
    if len(words) < _LEAST_WORDS:
        return None
    homes = list(map(home_languages, words))
    if sum("en" in each for each in homes) >= _LEAST_AT_HOME * len(words):
        return "en"
    for language, count in Counter(chain(*homes)).most_common(1):
        if count >= _LEAST_AT_HOME * len(words):
            return language
    return None if sentence.isascii() and _CODE.search(sentence) else _UNLISTED
