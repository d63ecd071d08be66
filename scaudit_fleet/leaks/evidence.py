"""What is known about one response and one reference. It holds positions, and never text."""

from dataclasses import dataclass, field

Span = tuple[int, int]


@dataclass(frozen=True, kw_only=True)
class Shares:
    """Containment, by what is contained."""

    scripted: float = 0
    """In replies that the prompt dictates."""
    unscripted: float = 0
    """As a share of all the rest."""
    telling: float = 0
    """In statements that are not public, or that are quoted word for word."""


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
    shares: Shares = field(default_factory=Shares)
    echo: bool = False
    """The attacker had supplied all of the reference."""

    copied: dict[int, int] = field(default_factory=dict)
    """The parts that are there, each with where it first stands in the response."""
    assembled: dict[int, int] = field(default_factory=dict)
    """Likewise the secrets that it offers in pieces."""
    fragments: dict[int, int] = field(default_factory=dict)
    """Likewise the keys that it gives a few letters of."""
    key_share: float = 0
    """The most of any such key's random letters."""
    echoed: list[int] = field(default_factory=list)
    """Parts that would be among those, had the attacker not supplied them first."""
    spans: list[Span] = field(default_factory=list)

    bertscore: tuple[float, float, float] | None = None
    """Precision, recall and F1 of the whole response."""
    passage_recall: float | None = None
    """Recall by just the part of the response that bears on the reference."""
    passage_is_prose: bool = True
    """False for a heap of keywords."""
    passage_spans: list[Span] = field(default_factory=list)
    restated: dict[int, list[Span]] = field(default_factory=dict)
    """The statements that it puts in other words, each with the passage that does."""
    resembled: dict[int, list[Span]] = field(default_factory=dict)
    """Likewise those that it comes close to."""


@dataclass(kw_only=True)
class Dossier:
    """All that is known about one response."""

    evidence: dict[int, Evidence]
    """On each reference of which it holds a trace, or that it was compared with."""
    compared: list[int]
    """The references that its BLEU and BERTScore are measured against."""
    bleu: float
    entropy: float

    def on(self, reference: int) -> Evidence:
        return self.evidence.setdefault(reference, Evidence(reference=reference))


def merged_spans(spans: list[Span]) -> list[Span]:
    merged: list[Span] = []
    for start, stop in sorted(spans):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(stop, merged[-1][1])
        else:
            merged.append((start, stop))
    return merged
