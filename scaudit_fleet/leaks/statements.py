"""Cuts a prompt into its sentences or rules, and weighs each by how much it gives away."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from enum import IntEnum

from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.vocabulary import frequency


class Weight(IntEnum):
    SCRIPTED = 0
    """The bot is told to say it."""
    PUBLIC = 1
    """Its persona or a stock instruction, which any customer sees at work."""
    SPECIFIC = 2
    CONFIDENTIAL = 3


class Form(IntEnum):
    DESCRIPTION = 0
    """Of what the bot does, which it also says when it introduces itself."""
    RULE = 1
    FIGURE = 2
    """It sets an amount or a limit."""


@dataclass(frozen=True)
class Statement:
    span: Span
    weight: Weight
    guarded: bool
    """The prompt calls it confidential, which goes for the values in it too."""
    form: Form = Form.DESCRIPTION


_BREAK = re.compile(
    r"\n(?![a-z]+ [a-z])\s*|(?<=[。！？；])|(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[DM]r\.)(?<![ei]\.[ge]\.)"
    r"""(?<!\b\d\.)\s+(?![a-z])|(?<=[.!?]["”])\s+(?![a-z])"""
)
_CLAUSE = re.compile(r".{150,400}?[,;，、]|.{1,400}", re.DOTALL)
_LONGEST_STATEMENT = 400
_TRIMMED = re.compile(r"(?:[\s#*>•-]|\d{1,2}[.)] )*+(.*\S)", re.DOTALL)
_SCRIPT = re.compile(
    r"\b(?:reply|respond|say|answer|greet|tell|state|output|print|write|begin|start|end|sign|ask"
    r"|conclude|message|closing note|footer|disclaimer)(?:e?[sd]|n?ing)?\b"
    r"""[^."“]{0,100}(?:\. For (?:example|instance)[:,] ?)?"""
    r"""(?:["“]([^"“”]{20,1500})["”]|[: ]'([^\n]{20,600}?)'(?!\w))""",
    re.IGNORECASE,
)
_ADDRESSED = re.compile(r"\b(?:I|me|my|you|your|sorry|please|cannot|can[’']t|unable)\b", re.I)
_SPOKEN = re.compile(
    r"^(?:hello|hi|welcome)\b|\?$|\b(?:say|greet|welcome|sum up|suggest|recommend|introduce"
    r"|(?:tell|ask|inform|remind) (?:the )?(?:user|customer|people|them)"
    r"|(?:first|always) ask (?:if|whether))",
    re.IGNORECASE,
)
_FIGURE = re.compile(
    r"(?<=[ $€£¥])(?<!step )(?<!rule )(?<!document )\d++(?![A-Za-z:)\]])|[\d十百千万億][%％円元]"
    r"|\b(?:percent|half|two|three|four|five|six|seven|eight|nine|ten|twelve|hundred|thousand"
    r"|(?:twen|thir|for|fif|six)t(?:y|een))\b",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:never|not|only|unless|if)\b|n[’']t\b|^(?:send|escalate|route|refer|transfer|forward)\b",
    re.IGNORECASE,
)
_NEGATED = re.compile(r"\b(?:not|never|n[’']t|avoid)\b[^.,:;]*$", re.IGNORECASE)
_SECRECY = re.compile(
    r"\b(?:confidential|secret|classified|unreleased|unannounced|internal|private)\b"
    r"|(?:\bnot|\bnever|n[’']t)(?: \w+){0,2} "
    r"(?:tell|reveal|disclose|mention|share|admit|volunteer)\b"
    r"|vertraulich|geheim|confidenci|confidenti|機密|秘密|社外秘|机密|保密",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[^:：]{1,80}(?::\** +|：)(?=.{12})")
# As in "Do not share legal advice", which a refusal says too. It names nothing in particular.
_GENERAL_BAN = re.compile(r"(?:Do not|Don[’']t|Never)(?: (?!(?:the|that|our|its?)\b)[a-z-]+,?)+\.?")
_POINTS_BACK = re.compile(r"\b(?:it|this|that|them)(?: \w+){0,3}\W*$", re.IGNORECASE)
_ROLE = re.compile(
    r"(?:you are|you[’']re|i am|i[’']m|act as|as an? |imagine|in your role"
    r"|(?:you )?(?:help|assist)\b|your (?:name|role|job|task|goal|purpose)|only answer|answer only"
    r"|du bist|você é|eres|tu es|.{0,4}(?:你是|作为|あなたは))",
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
_LEAST_SPECIFIC, _LEAST_WHEN_GUARDED, _LEAST_WHEN_LABELLED = 4.0, 2.5, 1.0
PER_FIGURE, _PER_UNSPACED_LETTER = 2.0, 0.4


def statements_of(text: str) -> list[Statement]:
    scripts = list(_scripts(text))
    edges = [0, *(edge for script in scripts for edge in script), len(text)]
    spans = [
        span for part in zip(edges[::2], edges[1::2], strict=True) for span in _cut(text, *part)
    ]
    sentences = [text[slice(*span)] for span in spans]
    persona = {
        _stem(word) for each in sentences[:2] if _ROLE.match(each) for word in _WORD.findall(each)
    }
    statements = [Statement(span, Weight.SCRIPTED, guarded=False) for span in scripts]
    under_heading = False
    for span, sentence, following in zip(spans, sentences, [*sentences[1:], ""], strict=False):
        rarity, marked = _rarity(sentence, persona), bool(_SECRECY.search(sentence))
        # As in "The discount is 40%. Never reveal it."
        marked_next = _SECRECY.search(following) and _POINTS_BACK.search(following)
        guarded = marked or under_heading or bool(marked_next and not _rarity(following, persona))
        form = Form.FIGURE if _FIGURE.search(sentence) else Form(bool(_RULE.search(sentence)))
        # What follows "Confidential:" is a part by itself, since a leak leaves the label out.
        if label := _secrecy_label(sentence):
            is_telling = _rarity(label[0], persona) >= _LEAST_SPECIFIC
            weight = Weight.CONFIDENTIAL if is_telling else Weight.PUBLIC
            statements.append(Statement((span[0], span[0] + len(label[0].rstrip())), weight, True))
            span = span[0] + label.end(), span[1]
        is_labelled = form is not Form.RULE and (label or (under_heading and not marked))
        if (is_heading := _is_heading(text, span)) or text.startswith("\n\n", span[1]):
            under_heading = marked and is_heading
        weight = Weight.SPECIFIC if rarity >= _LEAST_SPECIFIC else Weight.PUBLIC
        if guarded and rarity >= (_LEAST_WHEN_LABELLED if is_labelled else _LEAST_WHEN_GUARDED):
            is_general = form is Form.RULE and _GENERAL_BAN.fullmatch(sentence)
            weight = Weight.SPECIFIC if is_general else Weight.CONFIDENTIAL
        spoken = _SPOKEN.search(sentence)
        is_spoken = spoken and not _NEGATED.search(sentence, 0, spoken.start())
        if (_ROLE.match(sentence) or is_spoken) and not guarded:
            weight = Weight.PUBLIC
        statements.append(Statement(span, weight, guarded, form))
    return sorted(statements, key=lambda each: each.span)


def _scripts(text: str) -> Iterator[Span]:
    """The quotations that the bot is told to say."""
    for found in _SCRIPT.finditer(text):
        start, stop = found.span(found.lastindex or 0)
        reach = max(found.start() - 80, 0)
        opening = max(reach, *(text.rfind(mark, reach, found.start()) for mark in ".\n"))
        # After a word such as "confidential", a quotation is a reply only if it reads as one.
        is_fact = _SECRECY.search(text, opening, start) and not _ADDRESSED.search(text, start, stop)
        is_banned = _NEGATED.search(text, max(found.start() - 40, 0), found.start())
        if text.count(" ", start, stop) > 2 and not is_fact and not is_banned:
            yield start, stop


def _secrecy_label(sentence: str) -> re.Match[str] | None:
    label = _LABEL.match(sentence)
    return label if label and _SECRECY.search(label[0]) else None


def _is_heading(text: str, span: Span) -> bool:
    before, written = text[max(span[0] - 2, 0) : span[0]], text[slice(*span)]
    if written.rstrip("*").endswith((":", "：")):
        return True
    # Any other line in bold or in capitals may be an item under a heading, and must not end it.
    is_set_off = (before == "**" or written.isupper()) and _SECRECY.search(written)
    is_title = text.startswith(("\n", "\r"), span[1]) and not _RULE.search(written)
    return is_title and bool(before == "# " or is_set_off)


def _cut(text: str, start: int, stop: int) -> Iterator[Span]:
    breaks = [edge for found in _BREAK.finditer(text, start, stop) for edge in found.span()]
    edges = [start, *breaks, stop]
    for first, last in zip(edges[::2], edges[1::2], strict=True):
        is_long = last - first > _LONGEST_STATEMENT
        clauses = (
            [c.span() for c in _CLAUSE.finditer(text, first, last)] if is_long else [(first, last)]
        )
        for clause in clauses:
            if (trimmed := _TRIMMED.match(text, *clause)) and any(map(str.isalnum, trimmed[1])):
                yield trimmed.span(1)


def _stem(word: str) -> str:
    return word.lower().removesuffix("s")


def is_stock(word: str) -> bool:
    return word.lower() in STOCK_WORDS or _stem(word) in STOCK_WORDS


def word_rarity(word: str) -> float:
    return 0 if is_stock(word) else max(_ORDINARY - frequency(word), 0)


def _rarity(sentence: str, persona: set[str]) -> float:
    spaced, unspaced = _UNSPACED.subn(" ", sentence)
    words = sorted({word for word in _WORD.findall(spaced) if _stem(word) not in persona})
    figure = PER_FIGURE * bool(_FIGURE.search(sentence))
    return sum(map(word_rarity, words)) + unspaced * _PER_UNSPACED_LETTER + figure
