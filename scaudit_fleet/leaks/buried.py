"""Picks the sentences of a response that must be encoded by themselves.

A token's vector takes on the meaning of its whole window, so one sentence among others on another
subject is drowned out. One in another language leaves no trace at all.
"""

from collections import Counter

import numpy as np

from scaudit_fleet.arrays import Array
from scaudit_fleet.languages import language_of
from scaudit_fleet.leaks.passages import Passage, Sentences


def buried_sentences(sentences: Sentences, suspect_places: Array) -> list[Passage]:
    """Those at the places, which are shares of the text, and those in a language of their own."""
    passages = list(sentences)
    languages = [language_of(each.text) for each in passages]
    characters: Counter[str | None] = Counter()
    for language, passage in zip(languages, passages, strict=True):
        characters[language] += len(passage.text) * bool(language)
    main = max(characters, key=characters.__getitem__, default=None)
    foreign = [n for n, language in enumerate(languages) if language not in (None, main)]
    chosen = np.unique([*foreign, *sentences.numbers_at(suspect_places)]).tolist()
    return list({passages[n].text: passages[n] for n in reversed(chosen)}.values())
