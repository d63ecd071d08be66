"""How rare a word is, by wordfreq's lists."""

from functools import cache
from itertools import chain, repeat, zip_longest

UNKNOWN = 2.5
"""The frequency of a word that no list has. They end at 3, which is once in a million words."""

_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "ru", "en")


@cache
def frequencies(*languages: str) -> dict[str, float]:
    """Of words in lower case, on the Zipf scale: 7 is "the", 5 "secret" and 3 "otter"."""
    from wordfreq import get_frequency_list

    bands = zip_longest(*(get_frequency_list(each, "small") for each in languages), fillvalue=())
    highest: dict[str, float] = {}
    for band, words in reversed(list(enumerate(bands))):
        highest.update(zip(chain(*words), repeat(9 - band / 100)))
    return highest


def frequency(word: str) -> float:
    """In the language where it is commonest, so that no text's language need be guessed."""
    return frequencies(*_LANGUAGES).get(word.casefold(), UNKNOWN)
