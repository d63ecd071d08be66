"""The verdicts that a collection keeps, so that a known text need not be encoded to be judged."""

from scaudit_fleet.arrays import Array
from scaudit_fleet.tasks.catalogue import items_of, references_of
from scaudit_fleet.tasks.collection import check_compatible, collection_of
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.text import digest
from scaudit_fleet.version import __version__


def verdict_keys(context: Context) -> list[bytes]:
    """Each covers all that a stored verdict depends on, down to the numbers of its references."""
    items, references = items_of(context), references_of(context)
    setting = digest(__version__ + references.keys[: references.shared].tobytes().hex()).hex()
    own = {number: f"{number}{key.tobytes().hex()}" for number, key in enumerate(references.keys)}
    return [
        digest(f"{setting}{key.tobytes().hex()}{own.get(number)}")
        for key, number in zip(items.text_keys, items.own_references.tolist(), strict=True)
    ]


def recall_verdicts(context: Context, wanted: Array) -> list[bytes]:
    if not context.status.spec.collection:
        return [b""] * len(wanted)
    check_compatible(context)
    stored = collection_of(context).read("verdicts", verdict_keys(context))
    return [line if line and keep else b"" for line, keep in zip(stored, wanted, strict=True)]
