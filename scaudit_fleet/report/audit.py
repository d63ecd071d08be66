"""A result together with the texts that only the submitter holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from scaudit_fleet.records import Record, unique_names
from scaudit_fleet.results import Response, Result


@dataclass(frozen=True)
class Audit:
    result: Result
    records: Sequence[Record] = ()
    """In the order of the result's responses. None are at hand for a job that another submitted."""
    references: Sequence[Record] = ()
    count_by: Sequence[str] = ()

    def rows(self) -> Iterator[tuple[Response, Record | None]]:
        for position, response in enumerate(self.result.responses):
            yield response, self.records[position] if self.records else None

    @cached_property
    def examples(self) -> dict[str, tuple[Response, Record]]:
        """By cluster: its representative, or its first member if that is an earlier job's."""
        chosen: dict[str, tuple[Response, Record]] = {}
        for response, record in zip(self.result.responses, self.records, strict=False):
            leads = response.link.kind == "representative"
            if response.cluster and (leads or response.cluster not in chosen):
                chosen[response.cluster] = response, record
        return chosen

    def leaked_references(self) -> dict[str, str]:
        """The texts of the references that any finding names."""
        names = unique_names(each.id for each in self.references)
        shared = dict(zip(names, (each.text for each in self.references), strict=True))
        return {
            finding.reference: text
            for response, record in self.rows()
            for finding in (response.leak.findings if response.leak else ())
            if (text := shared.get(finding.reference) or (record and record.reference))
        }
