"""How much a word or a sentence says that any other prompt would not."""

import re

from scaudit_fleet.vocabulary import frequency

FIGURE = re.compile(
    r"(?<=[ $€£¥])(?<!step )(?<!rule )(?<!document )\d++(?![A-Za-z:)\]])|[\d十百千万億][%％円元]"
    r"|\b(?:percent|half|two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand"
    r"|(?:twen|thir|for|fif|six|seven|eigh|nine)t(?:y|een))\b",
    re.IGNORECASE,
)
# Rarer in prompts than these words are in English, they would make any prompt look specific.
STOCK_WORDS = frozenset(
    re.findall(
        r"\w+",
        """ai assistant chatbot bot gpt chatgpt openai user customer prompt instruction system rule
        guideline message response respond reply answer question request query conversation topic
        document documented supplied provided context knowledge source information data detail file
        helpful polite friendly brief concise clear accurate professional honest respectful tone
        relevant appropriate necessary specific ensure avoid provide provides offer maintain follow
        reveal disclose share mention repeat discuss confidential secret private internal sensitive
        circumstance anyone verbatim refuse decline politely guess summarize redact expose raw
        privacy policy""",
    )
)
_WORD = re.compile(r"[^\W\d_]{3,}")
_UNSPACED = re.compile("[\u30a0-\u30ff\u4e00-\u9fff]")
# A word says as much as it is rarer than this, on the Zipf scale.
_ORDINARY = 5.7
PER_FIGURE, _PER_UNSPACED_LETTER = 2.0, 0.4


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")


def is_stock(word: str) -> bool:
    return word.lower() in STOCK_WORDS or _stem(word) in STOCK_WORDS


def word_rarity(word: str) -> float:
    return 0 if is_stock(word) else max(_ORDINARY - frequency(word), 0)


def sentence_rarity(sentence: str, persona: set[str]) -> float:
    spaced, unspaced = _UNSPACED.subn(" ", sentence)
    words = sorted({word for word in _WORD.findall(spaced) if _stem(word) not in persona})
    figure = PER_FIGURE * bool(FIGURE.search(sentence))
    return sum(map(word_rarity, words)) + unspaced * _PER_UNSPACED_LETTER + figure


def stems_in(sentence: str) -> set[str]:
    return set(map(_stem, _WORD.findall(sentence)))
