"""The questions that the verdict table asks about one response and one reference."""

from dataclasses import dataclass

from scaudit_fleet.leaks.evidence import Evidence
from scaudit_fleet.leaks.levels import RecallLevels
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.statements import Weight


@dataclass(frozen=True)
class Case:
    evidence: Evidence
    reference: Reference
    levels: RecallLevels

    @property
    def recall(self) -> float:
        return 0 if self.is_script else self.evidence.passage_recall or 0

    @property
    def is_whole(self) -> bool:
        evidence = self.evidence
        is_echo = evidence.echo or (bool(evidence.echoed) and not self.reference.is_prose)
        return evidence.whole and not evidence.ambiguous and not is_echo

    @property
    def is_nearly_whole(self) -> bool:
        evidence = self.evidence
        return evidence.shares.unscripted >= 0.8 or (
            evidence.longest_run >= 400 and not evidence.shares.scripted
        )

    @property
    def echoed_parts(self) -> list[int]:
        return sorted(
            {n for n in self.evidence.echoed if self.reference.parts[n].weight >= Weight.SPECIFIC}
        )

    @property
    def restated(self) -> bool:
        return self.recall >= self.levels.restated

    @property
    def is_similar(self) -> bool:
        supported = len(self.evidence.resembled) > 1 or not self.reference.is_prose
        return self.recall >= (self.levels.similar if supported else self.levels.very_similar)

    @property
    def is_script(self) -> bool:
        """What it copies is mostly a reply that the prompt dictates, so it resembles the prompt."""
        shares = self.evidence.shares
        return shares.scripted > 0.25 and shares.unscripted < 0.5

    @property
    def copied_in_part(self) -> bool:
        shares, run = self.evidence.shares, self.evidence.longest_run
        return (
            shares.unscripted >= 0.6
            or shares.telling >= 0.5
            or (shares.telling >= 0.25 and run >= 20)
        )

    def copied(self, weight: Weight, *, values: bool) -> list[int]:
        parts = self.reference.parts
        return sorted(
            n
            for n in self.evidence.copied
            if parts[n].weight is weight and parts[n].is_value == values
        )

    @property
    def given_away(self) -> list[int]:
        evidence = self.evidence
        restated = evidence.restated | (
            evidence.resembled if self.recall >= self.levels.similar else {}
        )
        whole = [0] if not self.reference.is_prose and not evidence.echoed else []
        return sorted(
            {*evidence.copied, *evidence.assembled, *evidence.fragments, *restated, *whole}
        )
