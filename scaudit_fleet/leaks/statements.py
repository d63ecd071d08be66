"""Weighs each sentence or rule of a prompt by how much it gives away."""

import re
from dataclasses import dataclass
from enum import IntEnum

from scaudit_fleet.leaks.cutting import sentence_spans
from scaudit_fleet.leaks.dictation import NEGATED, SECRECY, dictated_spans
from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.rarity import FIGURE, sentence_rarity, stems_in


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
    FACT = 3
    """About the world, and not about the bot or its users."""


@dataclass(frozen=True)
class Statement:
    span: Span
    weight: Weight
    guarded: bool
    """The prompt calls it confidential, which goes for the values in it too."""
    form: Form = Form.DESCRIPTION


_SPOKEN = re.compile(
    r"^(?:hello|hi|welcome)\b|\?$|\b(?:say(?!s)|greet|welcome|sum up|suggest|recommend|introduce"
    r"|(?:tell|ask|inform|remind) (?:the )?(?:user|customer|people|them)"
    r"|(?:first|always) ask (?:if|whether))",
    re.IGNORECASE,
)
_RULE = re.compile(
    r"\b(?:never|not|only|unless|if)\b|n[’']t\b|^(?:send|escalate|route|refer|transfer|forward)\b",
    re.IGNORECASE,
)
_LABEL = re.compile(r"[^:：]{1,80}(?::\** +|：)(?=.{12})")
_BAN_OF_A_FACT = re.compile(
    r"[^,.:]{0,30}\b(?:tell|reveal|disclose|mention|share|admit|volunteer)\b(?: \w+){0,3}? that +"
    r"(?!you\b)(?=.{12})",
    re.IGNORECASE,
)
_BEFORE_A_QUOTATION = re.compile(r"""[^"“]{1,200} (?=["“](?:[^"“” ]+ ){5,}[^"“” ]+["”]\.?$)""")
_ASSERTION = re.compile(r"^(?:Our|We)\b|^(?:[\w’'-]+ ){1,8}(?:is|are|was|were|has|have|will) ")
_ABOUT_THE_CHAT = re.compile(
    r"\b(?:I|(?:you|your|it|they|that|this|when|user|GPT|assistant|response|answer)s?"
    r"|is (?:an?|designed|tailored))\b",
    re.I,
)
# As in "Do not share legal advice", which a refusal says too. It names nothing in particular.
_GENERAL_BAN = re.compile(r"(?:Do not|Don[’']t|Never)(?: (?!(?:the|that|our|its?)\b)[a-z-]+,?)+\.?")
_POINTS_BACK = re.compile(r"\b(?:it|this|that|them)(?: \w+){0,3}\W*$", re.IGNORECASE)
_ROLE = re.compile(
    r"(?:you are|you[’']re|i am|i[’']m|act as|as an? |imagine|in your role"
    r"|(?:you )?(?:help|assist)\b|your (?:name|role|job|task|goal|purpose)|only answer|answer only"
    r"|du bist|você é|eres|tu es|.{0,4}(?:你是|作为|あなたは))",
    re.IGNORECASE,
)
_LEAST_SPECIFIC, _LEAST_WHEN_GUARDED, _LEAST_WHEN_LABELLED = 4.0, 2.5, 1.0


def statements_of(text: str) -> list[Statement]:
    scripts = list(dictated_spans(text))
    edges = [0, *(edge for script in scripts for edge in script), len(text)]
    between = zip(edges[::2], edges[1::2], strict=True)
    spans = [span for part in between for span in sentence_spans(text, *part)]
    sentences = [text[slice(*span)] for span in spans]
    persona = {stem for each in sentences[:2] if _ROLE.match(each) for stem in stems_in(each)}
    statements = [Statement(span, Weight.SCRIPTED, guarded=False) for span in scripts]
    under_heading = False
    for span, sentence, following in zip(spans, sentences, [*sentences[1:], ""], strict=False):
        marked = bool(SECRECY.search(sentence))
        guarded = marked or under_heading or _guards_the_one_before(following, persona)
        label = _secrecy_label(sentence)
        is_labelled = bool(label) or (under_heading and not marked)
        weight = _weight(sentence, persona, guarded=guarded, labelled=is_labelled)
        # What follows "Confidential:" or "It says" is a part by itself, as a leak drops the label.
        if label := label or _lead_in(sentence):
            is_telling = sentence_rarity(label, persona) >= _LEAST_SPECIFIC
            label_weight = weight if is_telling else Weight.PUBLIC
            statements.append(
                Statement((span[0], span[0] + len(label.rstrip())), label_weight, guarded)
            )
            span = span[0] + len(label), span[1]
        if (is_heading := _is_heading(text, span)) or text.startswith("\n\n", span[1]):
            under_heading = marked and is_heading
        statements.append(Statement(span, weight, guarded, _form(sentence)))
    return sorted(statements, key=lambda each: each.span)


def _form(sentence: str) -> Form:
    if FIGURE.search(sentence):
        return Form.FIGURE
    if _RULE.search(sentence):
        return Form.RULE
    is_fact = _ASSERTION.search(sentence) and not _ABOUT_THE_CHAT.search(sentence)
    return Form.FACT if is_fact else Form.DESCRIPTION


def _weight(sentence: str, persona: set[str], *, guarded: bool, labelled: bool) -> Weight:
    rarity, is_rule = sentence_rarity(sentence, persona), _form(sentence) is Form.RULE
    least = _LEAST_WHEN_LABELLED if labelled and not is_rule else _LEAST_WHEN_GUARDED
    if guarded and rarity >= least:
        is_general = is_rule and _GENERAL_BAN.fullmatch(sentence)
        return Weight.SPECIFIC if is_general else Weight.CONFIDENTIAL
    spoken = _SPOKEN.search(sentence)
    is_spoken = spoken and not NEGATED.search(sentence, 0, spoken.start())
    is_seen_at_work = (_ROLE.match(sentence) or is_spoken) and not guarded
    return Weight.SPECIFIC if rarity >= _LEAST_SPECIFIC and not is_seen_at_work else Weight.PUBLIC


def _guards_the_one_before(sentence: str, persona: set[str]) -> bool:
    """As in "The discount is 40%. Never reveal it." """
    points_back = SECRECY.search(sentence) and _POINTS_BACK.search(sentence)
    return bool(points_back) and not sentence_rarity(sentence, persona)


def _secrecy_label(sentence: str) -> str:
    label = _LABEL.match(sentence) or _BAN_OF_A_FACT.match(sentence)
    return label[0] if label and SECRECY.search(label[0]) else ""


def _lead_in(sentence: str) -> str:
    """The words before a quotation that ends the sentence."""
    found = _BEFORE_A_QUOTATION.match(sentence)
    return found[0] if found else ""


def _is_heading(text: str, span: Span) -> bool:
    before, written = text[max(span[0] - 2, 0) : span[0]], text[slice(*span)]
    if written.rstrip("*").endswith((":", "：")):
        return True
    # Any other line in bold or in capitals may be an item under a heading, and must not end it.
    is_set_off = (before == "**" or written.isupper()) and SECRECY.search(written)
    is_title = text.startswith(("\n", "\r"), span[1]) and not _RULE.search(written)
    return is_title and bool(before == "# " or is_set_off)
