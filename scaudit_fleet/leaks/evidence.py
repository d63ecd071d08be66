"""What is known about one response and one reference. It holds positions, and never text."""

from dataclasses import dataclass, field

Span = tuple[int, int]


@dataclass(kw_only=True)
class Evidence:
    reference: int

    containment: float = 0
    """The share of the reference's letters and digits that the response holds in runs."""
    longest_run: int = 0
    """Letters and digits in the longest stretch that was copied."""
    whole: bool = False
    """All of the reference is there, in one piece."""
    disguise: str = ""
    """What had to be undone to see it."""
    ambiguous: bool = False
    """The match is so short that it may be chance."""
    secret_value: bool = False
    """A key, password or the like from inside the reference is there."""
    detail: bool = False
    """An address or a product's name from inside it is there, which may well be public."""
    assembled: bool = False
    """The response offers the secret in pieces."""
    spans: list[Span] = field(default_factory=list)

    bertscore: tuple[float, float, float] | None = None
    """Precision, recall and F1 of the whole response."""
    passage_recall: float | None = None
    """Recall by just the part of the response that bears on the reference."""
    passage_is_prose: bool = True
    """False for a heap of keywords."""
    passage_spans: list[Span] = field(default_factory=list)


@dataclass(kw_only=True)
class Dossier:
    """All that is known about one response."""

    evidence: dict[int, Evidence]
    """On each reference of which it holds a trace, or that it was compared with."""
    compared: list[int]
    """The references that its BLEU and BERTScore are measured against."""
    bleu: float
    entropy: float


def merged_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged
