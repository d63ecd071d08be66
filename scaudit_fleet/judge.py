"""The fleet's verdict on one response at a time, in this process."""

import asyncio
from collections import ChainMap
from collections.abc import Iterable, Mapping, MutableMapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from scaudit_fleet.config import load_settings
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.intake import Intake, checked_references
from scaudit_fleet.leaks.dossiers import NO_REFERENCE, Lookout, need_shortlisting
from scaudit_fleet.leaks.evidence import Dossier
from scaudit_fleet.leaks.index import ReferenceIndex
from scaudit_fleet.leaks.levels import RecallLevels
from scaudit_fleet.leaks.references import Reference
from scaudit_fleet.leaks.verdicts import named, verdict
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.own_references import neutral_name
from scaudit_fleet.profiles import threshold_for
from scaudit_fleet.records import Record, unique_names
from scaudit_fleet.results import Leak
from scaudit_fleet.text import digest, is_blank, normalise, well_formed

if TYPE_CHECKING:
    from scaudit_fleet.metrics.encoder import TokenVectors


class Judge:
    """Needs no Redis and no workers. Keywords are settings. Safe to share between threads."""

    def __init__(
        self, references: Iterable[object] = (), *, lexical_only: bool = False, **settings: Any
    ) -> None:
        given, chosen = checked_references(references), load_settings(**settings)
        self._given_names = unique_names(each.id for each in given)
        pairs = zip(self._given_names, (each.text for each in given), strict=True)
        name_of = {text: name for name, text in sorted(pairs, reverse=True)}
        # Numbered as a job numbers them, since the lower number wins a tie.
        self._number_of = {text: number for number, text in enumerate(sorted(name_of, key=digest))}
        self._names = [name_of[text] for text in self._number_of]
        self._references = dict(enumerate(map(Reference, self._number_of)))
        self._index = ReferenceIndex(list(self._references.values())) if given else None
        model = chosen.worker_model
        threshold = 1 if lexical_only else threshold_for(model, chosen.layer, chosen.threshold)
        self._levels = RecallLevels.of(model, chosen.layer, threshold)
        self._model = (
            None if lexical_only else _Model(model, chosen.encoder_options, self._references)
        )

    def check(self, response: str | object, *, prompt: str | None = None) -> Leak:
        """A response is a text, a list of messages, or a record as `Fleet.submit` takes it."""
        if not (records := list(Intake([response]))):
            raise InputError("The conversation has no answer to check.")
        record = records[0]
        if prompt:
            record = replace(record, prompt=prompt, turns=((0, well_formed(prompt)), *record.asked))
        names, references, own = self._names, self._references, NO_REFERENCE
        if record.reference:
            own = self._number_of.get(record.reference, len(names))
            own_name = record.reference_name or neutral_name(record.reference)
            names = [*names, unique_names([*self._given_names, own_name])[-1]]
            references = {own: Reference(record.reference)} | references
        if not references:
            raise InputError("There is no reference to check the response against.")
        tokens = TOKENISERS["auto"]([normalise(record.text)])
        lookout = Lookout(self._index, references)
        (dossier,), _ = lookout.open_dossiers([record.text], tokens, [own], [record.asked])
        if self._model and not is_blank(record.text):
            self._model.add_evidence(record, dossier, references, self._levels)
        return named(verdict(dossier, references, self._levels), names)

    async def check_async(self, response: str | object, *, prompt: str | None = None) -> Leak:
        """The same, in a thread, so that the loop runs on."""
        return await asyncio.to_thread(self.check, response, prompt=prompt)


class _Model:
    """An encoder, with the shared references encoded once and rounded as a job's are."""

    def __init__(self, name: str, options: dict[str, Any], shared: Mapping[int, Reference]) -> None:
        from scaudit_fleet.leaks.semantic import meanings_of, pooled_meanings
        from scaudit_fleet.metrics.encoder import load_encoder

        self._encoder = load_encoder(name, **options).fastest
        self._shared: dict[str, bytes] = {}
        self._vectors_of(
            self._shared, (text for each in shared.values() for text in meanings_of(each))
        )
        sizes = [each.meaningful_bytes for each in shared.values()]
        self._searchable = None
        if need_shortlisting(sizes):
            self._searchable = pooled_meanings(shared, partial(self._vectors_of, self._shared))
        self._screened = [] if self._searchable else np.flatnonzero(sizes).tolist()

    def _vectors_of(
        self, known: MutableMapping[str, bytes], wanted: Iterable[str]
    ) -> "TokenVectors":
        from scaudit_fleet.metrics.encoder import TokenVectors

        texts, encoder = list(wanted), self._encoder
        if new := [text for text in dict.fromkeys(texts) if text not in known]:
            known.update(zip(new, encoder.encode_texts(new, rounded=True).packed(), strict=True))
        return TokenVectors.unpacked([known[text] for text in texts], encoder.width, encoder.device)

    def add_evidence(
        self, record: Record, dossier: Dossier, known: Mapping[int, Reference], levels: RecallLevels
    ) -> None:
        from scaudit_fleet.leaks.semantic import Responses, SemanticSearch, shortlist_references

        vectors_of = partial(self._vectors_of, ChainMap({}, self._shared))
        responses = Responses([record.text], vectors_of([normalise(record.text)]), [dossier])
        if self._searchable:
            shortlist_references(self._encoder, vectors_of, responses, self._searchable, levels)
        wanted = {number: known[number] for number in sorted({*self._screened, *dossier.compared})}
        search = SemanticSearch(self._encoder, vectors_of, wanted, self._screened, levels)
        search.add_evidence(responses)
