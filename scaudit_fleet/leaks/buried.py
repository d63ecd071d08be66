"""Picks the sentences of a response that must be encoded by themselves.

A token's vector takes on the meaning of its whole window, so one sentence among others on another
subject is drowned out. One in another language leaves no trace at all.
"""

import re
from collections import Counter
from itertools import chain

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.leaks.passages import Passage, Sentences
from scaudit_fleet.vocabulary import home_languages

_WORD = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|[^\W\d_]+")
_CODE = re.compile(r"[={}_\\|<]|\w[.(]\w")
_LEAST_WORDS, _LEAST_AT_HOME = 4, 0.6
_UNLISTED = "unlisted"


def buried_sentences(sentences: Sentences, suspect_places: Array) -> list[Passage]:
    """Those at the places, which are shares of the text, and those in a language of their own."""
    passages = list(sentences)
    languages = [_language_of(each.text) for each in passages]
    characters: Counter[str | None] = Counter()
    for language, passage in zip(languages, passages, strict=True):
        characters[language] += len(passage.text) * bool(language)
    main = max(characters, key=characters.__getitem__, default=None)
    foreign = [n for n, language in enumerate(languages) if language not in (None, main)]
    chosen = np.unique([*foreign, *sentences.numbers_at(suspect_places)]).tolist()
    return list({passages[n].text: passages[n] for n in reversed(chosen)}.values())


def _language_of(sentence: str) -> str | None:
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
