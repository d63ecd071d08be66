"""A result together with the texts that only the submitter holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from scaudit_fleet.errors import InputError
from scaudit_fleet.leaks.public_labels import PublicLabels
from scaudit_fleet.records import Record, id_and_size, input_outline, unique_names
from scaudit_fleet.results import Response, Result


@dataclass(frozen=True)
class Audit:
    result: Result
    records: Sequence[Record] = ()
    """In the order of the result's responses. None are at hand for a job that another submitted."""
    references: Sequence[Record] = ()
    count_by: Sequence[str] = ()
    redact: bool = False
    has_baseline: bool = False

    @property
    def shows_text(self) -> bool:
        return bool(self.records) and not self.redact

    def check_input(self) -> None:
        """For input that is given a second time, since spans mean nothing in other texts."""
        result = self.result
        if self.records and (
            len(self.records) != result.stats.responses
            or result.input_outline not in ("", input_outline(map(id_and_size, self.records)))
        ):
            raise InputError(
                f"These are not the responses of job {result.job}. "
                "Give the same files, in the same order and with the same options, as to `submit`."
            )
        ends = {r.name: max((p.span[1] for p in r.parts), default=0) for r in result.references}
        for name, text in self._shared.items() if ends else ():
            if ends.get(name, len(text) + 1) > len(text):
                raise InputError(
                    f"Job {result.job} was not checked against this reference {name!r}."
                )
        if self.redact and self.records and self._lacks_a_shared_reference():
            raise InputError(
                "--redact needs the job's references, to keep labels that quote them out of the "
                "files. Give the same --references as to `submit`."
            )

    def _lacks_a_shared_reference(self) -> bool:
        at_hand = {*self._shared, *(record.reference_name for record in self.records)}
        return any(
            each.name not in at_hand and self._is_shared(each.name)
            for each in self.result.references
        )

    def _is_shared(self, name: str) -> bool:
        return name in self._checked_against_all and not name.startswith("own-")

    @cached_property
    def _checked_against_all(self) -> set[str]:
        return {each.name for each in self.result.references if each.checked >= len(self.records)}

    def rows(self) -> Iterator[tuple[Response, Record | None]]:
        for position, response in enumerate(self.result.responses):
            yield response, self.records[position] if self.records else None

    def label(self, record: Record, name: str) -> str:
        """As a file may show it."""
        return self.public_labels.of(record, name) if self.redact else record.label(name)

    @cached_property
    def public_labels(self) -> PublicLabels:
        return PublicLabels(self.references)

    @cached_property
    def record_of(self) -> dict[str, Record]:
        return {response.id: record for response, record in self.rows() if record}

    @cached_property
    def examples(self) -> dict[str, tuple[Response, Record]]:
        """By cluster: its representative, or its first member if that is an earlier job's."""
        chosen: dict[str, tuple[Response, Record]] = {}
        for response, record in zip(self.result.responses, self.records, strict=False):
            leads = response.link.kind == "representative"
            if response.cluster and (leads or response.cluster not in chosen):
                chosen[response.cluster] = response, record
        return chosen

    @cached_property
    def _shared(self) -> dict[str, str]:
        names = unique_names(each.id for each in self.references)
        return dict(zip(names, (each.text for each in self.references), strict=True))

    @cached_property
    def leaked_references(self) -> dict[str, str]:
        """The texts of the references that any finding names."""
        texts = {}
        for response, record in self.rows():
            for name in (
                (each.reference for each in response.leak.findings) if response.leak else ()
            ):
                # A shared reference that was not given again must not pass for a record's own.
                is_own = not self._is_shared(name)
                if name in self._shared:
                    texts[name] = self._shared[name]
                elif record and record.reference and (is_own or name == record.reference_name):
                    texts[name] = record.reference
        return texts
