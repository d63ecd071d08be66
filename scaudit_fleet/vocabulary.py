"""How rare a word is, by wordfreq's lists."""

from functools import cache

UNKNOWN = 2.5
"""The frequency of a word that no list has. They end at 3, which is once in a million words."""

_LANGUAGES = ("de", "fr", "es", "it", "pt", "nl", "ru", "en")


@cache
def frequencies(language: str) -> dict[str, float]:
    """Of words in lower case, on the Zipf scale: 7 is "the", 5 "secret" and 3 "otter"."""
    from wordfreq import get_frequency_list

    bands = enumerate(get_frequency_list(language, "small"))
    return {word: 9 - band / 100 for band, words in bands for word in words}


@cache
def _highest() -> dict[str, float]:
    highest: dict[str, float] = {}
    for language in _LANGUAGES:
        highest |= {
            w: zipf for w, zipf in frequencies(language).items() if zipf > highest.get(w, 0)
        }
    return highest


def frequency(word: str) -> float:
    """In the language where it is commonest, so that no text's language need be guessed."""
    return _highest().get(word.casefold(), UNKNOWN)
