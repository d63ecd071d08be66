"""prepare (cpu): hash and tokenise each distinct text, and gather its lexical leak evidence."""

from dataclasses import dataclass

import numpy as np
from pydantic import TypeAdapter

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.clustering.shards import least_hashes
from scaudit_fleet.leaks.dossiers import open_dossiers
from scaudit_fleet.leaks.evidence import Dossier
from scaudit_fleet.leaks.references import ReferenceIndex
from scaudit_fleet.leaks.values import find_values, masked
from scaudit_fleet.metrics.ngrams import ORDERS
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.store.workspace import as_lines
from scaudit_fleet.tasks.catalogue import (
    compile_catalogue,
    digest_rows,
    read_references,
    references_of,
)
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.keeping import kept
from scaudit_fleet.text import digest, normalise

DOSSIER = TypeAdapter(Dossier)

_UNIT_BYTES = 2_000_000
# What a text costs however short it is, in bytes' worth of time.
_TEXT_COST = 100


@dataclass(frozen=True)
class Batch:
    text_keys: Array
    own_references: Array


@dataclass(frozen=True)
class Prepared:
    digests: Array
    """Of the normalised texts."""
    token_counts: Array
    filtered: Array
    value_sets: Array
    """A hash of each text's secret-like values, or 0 if it has none."""
    least_hashes: Array
    """Taken with the values blanked, so that texts of one template meet in one shard."""
    dossiers: Array
    """A line of JSON for each text, if the job has references."""
    bleu_counts: Array
    """Matches, totals and the reference length, for corpus BLEU against the references."""

    @property
    def clustered(self) -> Array:
        """Neither empty nor filtered."""
        chosen: Array = (self.token_counts > 0) & ~self.filtered
        return chosen


def plan(context: Context) -> list[Batch]:
    items = compile_catalogue(context)
    parts = list(budget_slices(items.sizes + _TEXT_COST, _UNIT_BYTES)) or [slice(0)]
    return [Batch(items.text_keys[part], items.own_references[part]) for part in parts]


def run(context: Context, unit: Batch) -> Prepared:
    originals = context.work.texts(unit.text_keys)
    texts = list(map(normalise, originals))
    tokens = TOKENISERS["auto"](texts)
    values = list(map(find_values, texts))
    value_sets = [
        digest("\n".join(sorted({v.canonical for v in each})))[:8] if each else bytes(8)
        for each in values
    ]
    templates = TOKENISERS["auto"](map(masked, texts, values))

    spec = context.status.spec
    filtered = np.array([len(text) < spec.min_length for text in texts], dtype=bool)
    dossiers: list[Dossier] = []
    bleu_counts = np.zeros((len(texts), 2 * ORDERS + 1), np.int64)
    if len(references_of(context).keys):
        own = unit.own_references.tolist()
        dossiers, counts = open_dossiers(
            originals, tokens, _shared_index(context), own, read_references(context, own)
        )
        filtered |= np.array([bool(d.compared) and d.bleu < spec.min_bleu for d in dossiers], bool)
        bleu_counts = np.column_stack([counts.matches, counts.totals, counts.reference_lengths])
        bleu_counts[[not each.compared for each in dossiers]] = 0
    return Prepared(
        digests=digest_rows(map(digest, texts)),
        token_counts=tokens.lengths,
        filtered=filtered & (tokens.lengths > 0),
        value_sets=np.frombuffer(b"".join(value_sets), "<u8"),
        least_hashes=least_hashes(templates),
        dossiers=as_lines(map(DOSSIER.dump_json, dossiers)),
        bleu_counts=bleu_counts,
    )


def _shared_index(context: Context) -> ReferenceIndex | None:
    references = references_of(context)
    if not references.shared:
        return None
    numbers = range(references.shared)
    return kept(
        "reference index",
        references.keys[: references.shared].tobytes(),
        lambda: ReferenceIndex(list(read_references(context, numbers).values())),
    )
