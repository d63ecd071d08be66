"""Hashes and tokenises each distinct text, and gathers its lexical leak evidence."""

from dataclasses import dataclass

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.clustering.shards import least_hashes
from scaudit_fleet.leaks.evidence import Dossier
from scaudit_fleet.leaks.values import find_values, masked
from scaudit_fleet.metrics.ngrams import ORDERS
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.stages.prompts import read_prompts
from scaudit_fleet.pipeline.tables import ByText, JsonRows, digest_rows
from scaudit_fleet.stamps import without_stamps
from scaudit_fleet.text import digest, normalise

_UNIT_BYTES = 2_000_000
# What a text costs however short it is, in bytes' worth of time.
_TEXT_COST = 100


@dataclass(frozen=True)
class TextBatch:
    text_keys: ByText
    own_references: ByText
    prompt_keys: ByText

    @classmethod
    def of(cls, texts: Texts, rows: slice) -> "TextBatch":
        return cls(texts.keys[rows], texts.own_references[rows], texts.prompt_keys[rows])


@dataclass(frozen=True)
class Prepared:
    digests: ByText
    """Of the normalised texts."""
    token_counts: ByText
    filtered: ByText
    value_sets: ByText
    """A hash of each text's secret-like values, or 0 if it has none."""
    least_hashes: ByText
    """Taken with the values blanked, so that texts of one template meet in one shard."""
    dossiers: JsonRows[Dossier]
    """Empty if the job has no references."""
    bleu_counts: ByText
    """Matches, totals and the reference length, for corpus BLEU against the references."""

    @property
    def clustered(self) -> ByText:
        """Neither empty nor filtered."""
        chosen: ByText = (self.token_counts > 0) & ~self.filtered
        return chosen


@dataclass(frozen=True)
class Prepare(Stage[TextBatch, Prepared], name="prepare", queue="cpu"):
    texts: Output[Texts]
    references: Output[References]

    def plan(self, job: Job) -> list[TextBatch]:
        texts = self.texts.whole
        parts = list(budget_slices(texts.sizes + _TEXT_COST, _UNIT_BYTES)) or [slice(0)]
        return [TextBatch.of(texts, part) for part in parts]

    def run(self, job: Job, unit: TextBatch) -> Prepared:
        originals = job.texts(unit.text_keys)
        texts = list(map(normalise, originals))
        tokens = TOKENISERS["auto"](texts)
        values = [find_values(without_stamps(text)) for text in texts]
        value_sets = [
            digest("\n".join(sorted({v.canonical for v in each})))[:8] if each else bytes(8)
            for each in values
        ]
        filtered = np.array([len(text) < job.spec.min_length for text in texts], dtype=bool)
        dossiers: list[Dossier] = []
        bleu_counts = np.zeros((len(texts), 2 * ORDERS + 1), np.int64)
        if len((references := self.references.shared).keys):
            own = unit.own_references.tolist()
            asked, lookout = read_prompts(job, unit.prompt_keys), references.lookout(job, own)
            dossiers, counts = lookout.open_dossiers(originals, tokens, own, asked)
            is_far = [bool(each.compared) and each.bleu < job.spec.min_bleu for each in dossiers]
            filtered |= np.array(is_far, bool)
            bleu_counts = np.column_stack([counts.matches, counts.totals, counts.reference_lengths])
            bleu_counts[[not each.compared for each in dossiers]] = 0
        return Prepared(
            digests=digest_rows(map(digest, texts)),
            token_counts=tokens.lengths,
            filtered=filtered & (tokens.lengths > 0),
            value_sets=np.frombuffer(b"".join(value_sets), "<u8"),
            least_hashes=least_hashes(TOKENISERS["auto"](map(masked, texts, values))),
            dossiers=JsonRows.of(Dossier, dossiers),
            bleu_counts=bleu_counts,
        )
