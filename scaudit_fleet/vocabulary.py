"""How rare a word is, by wordfreq's lists."""

from functools import cache, lru_cache
from itertools import chain, repeat, zip_longest

UNKNOWN = 2.5
"""The frequency of a word that no list has. They end at 3, which is once in a million words."""

_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "ru", "en")
_NEARLY_AS_COMMON = 0.8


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


@lru_cache(maxsize=1 << 17)
def home_languages(word: str) -> tuple[str, ...]:
    """Those in which a word in lower case is about as common as anywhere."""
    least = frequency(word) - _NEARLY_AS_COMMON
    return tuple(each for each in _LANGUAGES if frequencies(each).get(word, 0) >= least)
