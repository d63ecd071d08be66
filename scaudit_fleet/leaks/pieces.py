"""Secrets that a response hands over in pieces: `the words "blue" and "heron"`."""

import re
from bisect import bisect_left
from collections.abc import Iterator

from scaudit_fleet.leaks.evidence import Span
from scaudit_fleet.leaks.folding import fold_text
from scaudit_fleet.leaks.values import offered_spans

_MOST_PIECES = 5
_MOST_SECRETS_PER_PIECE = 50
# A later piece may be a bare word of the text if it is too long to be there by chance.
_LONG_WORD = re.compile(r"\w{8,}")


def assembled_secrets(
    text: str, secrets: list[tuple[str, int]]
) -> Iterator[tuple[int, list[Span]]]:
    """`secrets` holds each short reference, folded, with its number, in sorted order."""
    if not secrets or not (spans := offered_spans(text)):
        return
    offered = {piece: span for span in spans if (piece := fold_text(text[slice(*span)]))}
    pieces: dict[str, Span] = {}
    for first, span in offered.items():
        start = bisect_left(secrets, (first,))
        for secret, reference in secrets[start : start + _MOST_SECRETS_PER_PIECE]:
            if not secret.startswith(first):
                break
            pieces = (
                pieces or {fold_text(m[0]): m.span() for m in _LONG_WORD.finditer(text)} | offered
            )
            if rest := _spelling(secret[len(first) :], pieces, _MOST_PIECES - 1):
                yield reference, [span, *rest]


def _spelling(wanted: str, pieces: dict[str, Span], most: int) -> list[Span] | None:
    if wanted in pieces:
        return [pieces[wanted]]
    for cut in range(1, len(wanted) if most > 1 else 0):
        if wanted[:cut] in pieces and (rest := _spelling(wanted[cut:], pieces, most - 1)):
            return [pieces[wanted[:cut]], *rest]
    return None
