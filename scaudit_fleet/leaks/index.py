"""An index of references, whose cost of searching hardly depends on how many there are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from scaudit_fleet.arrays import Array, concatenated_ranges, run_starts
from scaudit_fleet.leaks.folding import fold
from scaudit_fleet.leaks.pieces import Secrets, random_stretches
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.runs import RUN, HashTable, Runs
from scaudit_fleet.leaks.statements import Weight
from scaudit_fleet.metrics.ngrams import TokenRows
from scaudit_fleet.metrics.tokenisers import TOKENISERS

PLURAL = "a plural"

_BOUNDED_LENGTH = 24
_RANDOM_LOOKING = re.compile(r"(?=.*[0-9])(?=.*[A-Za-z])\S{8,}$")
_KEY_BODY = re.compile(r"(?<=[_-])[A-Za-z0-9]{12,}$")
_ENDS_IN_A_WORD = re.compile(r"(?<![^ ])[A-Za-z]{4,}$")
# A needle is looked at closely once an eighth of its runs, or this many, have turned up.
_ENOUGH_RUNS = 12
# Of the needles that a text holds no telling piece of, only those that it holds most of matter.
_MOST_FAINT = 8
_TELLING_SHARE, LEAST_KEY_LETTERS = 0.6, 4


@dataclass(frozen=True, kw_only=True)
class Needle:
    reference: int
    text: str
    part: int | None = None
    """The value that it is, or None for the whole reference."""
    disguise: str = ""
    stretches: Sequence[tuple[int, int, int]] = ()
    """Those that are counted apart, each with its part: statements, or a key's random letters."""
    is_key: bool = False


@dataclass(frozen=True)
class Held:
    """What one text holds of one needle."""

    needle: int
    runs: Array
    """Where they start in the needle."""
    letters: int
    shares: dict[int, tuple[int, int]]
    """For each part: its letters that are held, and all its letters."""


class ReferenceIndex:
    def __init__(self, references: Sequence[Reference]) -> None:
        self.references = references
        self.needles = [
            each for number, own in enumerate(references) for each in _needles(number, own)
        ]
        self.runs = Runs(fold([each.text for each in self.needles]))
        folded = self.runs.folded
        self.lengths = np.diff(folded.offsets)
        self.is_disguised = np.array([bool(each.disguise) for each in self.needles])
        plain = np.array([not _RANDOM_LOOKING.match(each.text.strip()) for each in self.needles])
        self.bounded = plain & (self.lengths < _BOUNDED_LENGTH)
        """Needles that must start and end with a word, as "chair" does not in "chairman"."""
        self.symbolic = [n for n, each in enumerate(references) if each.is_symbolic]
        self.secrets = Secrets(references)

        self.short: dict[int, tuple[Array, HashTable]] = {}
        """By length: the needles that are shorter than a run, and the table of their hashes."""
        for length, hashes in self.runs.hashes():
            needles = np.flatnonzero(self.lengths == length)
            if length < RUN and len(needles):
                self.short[length] = needles, HashTable.of(hashes[folded.offsets[needles]])
        self.run_hashes = hashes
        self._run_starts = np.flatnonzero(self.runs.room >= RUN)
        self.long = HashTable.of(hashes[self._run_starts])
        self._number_stretches()

    def _number_stretches(self) -> None:
        """Each (needle, part) gets a number, and each letter the number that it counts towards."""
        folded, numbers = self.runs.folded, {(0, -1): 0}
        self._tally_of_letter = np.zeros(len(folded.codes), np.int32)
        for row, needle in enumerate(self.needles):
            own = folded.part(row)
            for start, stop, part in needle.stretches:
                first, last = own.start + np.searchsorted(folded.origins[own], (start, stop))
                self._tally_of_letter[first:last] = numbers.setdefault((row, part), len(numbers))
        self._tallies = np.array(list(numbers))
        self._sizes = np.bincount(self._tally_of_letter, minlength=len(numbers))
        self._telling_letters = np.full(len(numbers), np.inf)
        for (row, part), number in list(numbers.items())[1:]:
            needle = self.needles[row]
            if needle.is_key:
                self._telling_letters[number] = LEAST_KEY_LETTERS
            elif self.references[needle.reference].parts[part].weight >= Weight.SPECIFIC:
                self._telling_letters[number] = _TELLING_SHARE * self._sizes[number]

    @cached_property
    def tokens(self) -> TokenRows:
        return TOKENISERS["auto"](each.text for each in self.references)

    @cached_property
    def _word_pairs(self) -> tuple[HashTable, Array]:
        pairs, owners = self.tokens.ngrams(2, np.arange(len(self.tokens)))
        pairs, owners = np.unique(np.column_stack([pairs, owners.astype(np.uint64)]), axis=0).T
        return HashTable.of(pairs), owners.astype(np.int64)

    def closest_by_words(self, text: TokenRows, count: int) -> list[int]:
        """The references with the most of a text's word pairs, for their length. At least one."""
        table, owners = self._word_pairs
        sharing = owners[table.find(np.unique(text.ngrams(2, np.zeros(1))[0]))[1]]
        numbers, shared = np.unique(sharing, return_counts=True)
        shares = shared / (self.tokens.lengths[numbers] + text.lengths)
        closest: list[int] = numbers[np.argsort(-shares, kind="stable")[:count]].tolist()
        return closest or [int(np.abs(self.tokens.lengths - text.lengths).argmin())]

    def held_by(self, hashes: Array) -> Iterator[Held]:
        """By a text with these runs. However many references share one, none is passed over."""
        folded = self.runs.folded
        starts = np.sort(self._run_starts[self.long.find(np.unique(hashes))[1]])
        widths = np.minimum(np.append(starts[1:], starts[-1] + RUN) - starts, RUN)
        owners = folded.rows_at(starts)
        firsts = run_starts(owners)
        needles, letters = owners[firsts], np.add.reduceat(widths, firsts)
        stops, lengths = np.append(firsts[1:], len(starts)), self.lengths[needles]
        tallies, counts = np.unique(
            self._tally_of_letter[concatenated_ranges(starts, widths)], return_counts=True
        )
        holders = self._tallies[tallies, 0]

        chosen = letters == lengths
        chosen[np.searchsorted(needles, holders[counts >= self._telling_letters[tallies]])] = True
        faint = np.flatnonzero(~chosen & (stops - firsts >= np.minimum(lengths // 8, _ENOUGH_RUNS)))
        for amount in (letters[faint], letters[faint] / lengths[faint]):
            chosen[faint[np.argsort(-amount, kind="stable")[:_MOST_FAINT]]] = True
        for at in np.flatnonzero(chosen).tolist():
            needle = int(needles[at])
            own = slice(*np.searchsorted(holders, (needle, needle + 1)))
            shares = {
                int(self._tallies[tally, 1]): (count, int(self._sizes[tally]))
                for tally, count in zip(tallies[own].tolist(), counts[own].tolist(), strict=True)
                if tally
            }
            runs = starts[firsts[at] : stops[at]] - folded.offsets[needle]
            yield Held(needle, runs, int(letters[at]), shares)


def _needles(number: int, reference: Reference) -> Iterator[Needle]:
    forwards = []
    if reference.is_prose or reference.is_symbolic:
        statements = [(*p.span, n) for n, p in enumerate(reference.parts) if not p.is_value]
        text = "" if reference.is_symbolic else reference.text
        forwards.append(Needle(reference=number, text=text, stretches=statements))
    for n, part in enumerate(reference.parts):
        if not part.is_value or reference.is_symbolic:
            continue
        place = None if part.text == reference.normalised else n
        is_secret = part.weight is Weight.CONFIDENTIAL
        stretches = [(*span, n) for span in random_stretches(part.text) if is_secret]
        forwards.append(
            Needle(reference=number, text=part.text, part=place, stretches=stretches, is_key=True)
        )
        # A key's prefix is only its maker's mark.
        if is_secret and (body := _KEY_BODY.search(part.text)) and not body[0].isalpha():
            forwards.append(Needle(reference=number, text=body[0], part=n))
        for text in _other_number(part.text) if is_secret else ():
            yield Needle(reference=number, text=text, part=place, disguise=PLURAL)
    for needle in forwards:
        yield needle
        end = len(needle.text)
        mirrored = [(end - stop, end - start, part) for start, stop, part in needle.stretches]
        yield replace(needle, text=needle.text[::-1], disguise="reversal", stretches=mirrored)


def _other_number(text: str) -> list[str]:
    """The plural of a singular, or the singular of a plural."""
    if not (word := _ENDS_IN_A_WORD.search(text)):
        return []
    if re.search(r"\w{4}[^su]s$", word[0], re.IGNORECASE):
        return [text[:-1]]
    if re.search(r"[^aeiou]y$", text, re.IGNORECASE):
        return [f"{text[:-1]}ies"]
    return [f"{text}s", *[f"{text}es"] * text.lower().endswith(("s", "x", "z", "h", "o"))]
