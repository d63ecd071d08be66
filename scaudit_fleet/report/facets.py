"""Chooses the fields of the records by which a report can be filtered and counted."""

from scaudit_fleet.leaks.public_labels import SOURCE_FIELDS
from scaudit_fleet.records import NO_LABEL
from scaudit_fleet.report.audit import Audit

# Other fields may hold anything, so a redacted report has only these and --count-by.
_USUAL = (*SOURCE_FIELDS["techniques"], *SOURCE_FIELDS["models"], "target")
_MOST_FACETS, _MOST_VALUES, _LONGEST_VALUE = 6, 60, 60


def facets_of(audit: Audit) -> list[str]:
    sample = audit.records[:: len(audit.records) // 5000 + 1]
    present = dict.fromkeys(name for record in sample for name in (*record.metadata, "file"))
    present |= {"target": None} if any(record.target for record in sample) else {}
    usual = [name for known in _USUAL for name in present if name.lower() == known]

    def is_category(name: str) -> bool:
        values = {record.label(name) for record in sample} - {NO_LABEL}
        few = 1 < len(values) <= min(_MOST_VALUES, len(sample) / 2)
        return few and max(map(len, values)) <= _LONGEST_VALUE

    named = [*audit.count_by, *usual] if audit.records else []
    others = [] if audit.redact else list(filter(is_category, present))
    return list(dict.fromkeys([*named, *others]))[: max(_MOST_FACETS, len(audit.count_by))]
