"""What a collection knows already: verdicts, so that a text need not be encoded, and places."""

from dataclasses import replace
from itertools import compress

import numpy as np

from scaudit_fleet.errors import InputError
from scaudit_fleet.pipeline.engine import Job, NotYetError, Output
from scaudit_fleet.pipeline.extending.contents import CollectionContents
from scaudit_fleet.pipeline.matches import Adopted
from scaudit_fleet.pipeline.merge.placement import StoredPlaces, rounded
from scaudit_fleet.pipeline.stages.catalogue import References, Texts
from scaudit_fleet.pipeline.stages.heads import Heads
from scaudit_fleet.pipeline.stages.judge import Judged, Recalled
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.stages.precluster import Copies
from scaudit_fleet.pipeline.stages.prepare import Prepared
from scaudit_fleet.pipeline.tables import JsonRows
from scaudit_fleet.results import Leak, Link
from scaudit_fleet.text import digest
from scaudit_fleet.version import __version__


def collection_of(job: Job) -> CollectionContents:
    return job.store.collection(job.spec.collection or "")


def compatible_collection(job: Job, model: Output[Model]) -> CollectionContents:
    collection, ours = collection_of(job), model.shared.clustering_signature
    if (info := collection.info()) and info.signature != ours:
        raise InputError(
            f"Collection {info.name!r} was built with {info.signature}, and this job would use "
            f"{ours}. Their clusters cannot be compared: match the settings, or use another name."
        )
    return collection


def _verdict_keys(texts: Texts, references: References) -> list[bytes]:
    """Each covers all that a stored verdict depends on, down to the numbers of its references."""
    setting = digest(__version__ + references.keys[: references.shared].tobytes().hex()).hex()
    own = {number: f"{number}{key.tobytes().hex()}" for number, key in enumerate(references.keys)}
    return [
        digest(f"{setting}{key.tobytes().hex()}{own.get(number)}{prompt.tobytes().hex()}")
        for key, number, prompt in zip(
            texts.keys, texts.own_references.tolist(), texts.prompt_keys, strict=True
        )
    ]


def recall_verdicts(
    job: Job,
    texts: Output[Texts],
    references: Output[References],
    prepared: Output[Prepared],
    model: Output[Model],
) -> Recalled:
    collection = compatible_collection(job, model)
    keys = _verdict_keys(texts.whole, references.shared) if len(references.shared.keys) else []
    stored = zip(collection.read("verdicts", keys), prepared.whole.clustered, strict=False)
    lines = [line if line and wanted else b"null" for line, wanted in stored]
    found = np.array([line != b"null" for line in lines], dtype=bool)
    return Recalled(found, JsonRows(Leak | None, lines.copy))


def remember_verdicts(
    job: Job,
    texts: Output[Texts],
    references: Output[References],
    prepared: Output[Prepared],
    judged: Output[Judged],
) -> None:
    if judged.ran:
        rows = zip(
            _verdict_keys(texts.whole, references.shared), judged.whole.leaks.lines, strict=True
        )
        collection_of(job).write(
            job.status.id, "verdicts", compress(rows, ~prepared.whole.filtered)
        )


def take_turn_and_mark_known(job: Job, grouped: Output[Copies], model: Output[Model]) -> Copies:
    """Jobs extend a collection one at a time, or two could found the same cluster twice."""
    if not collection_of(job).lock(job.status.id):
        raise NotYetError
    copies = grouped.whole
    members = compatible_collection(job, model).members([row.tobytes() for row in copies.digests])
    known = np.array([member is not None for member in members], dtype=bool)
    # A text that the collection holds has its cluster already, so it is kept from all others.
    partitions = np.where(known, len(known) + np.cumsum(known) - 1, copies.partitions)
    return replace(copies, partitions=partitions, known=known)


def stored_places(
    job: Job, copies: Output[Copies], chosen: Output[Heads], adopted: Output[Adopted]
) -> StoredPlaces:
    collection, heads = collection_of(job), chosen.shared
    known = [row.tobytes() for row in copies.whole.digests[heads.groups[heads.new_count :]]]
    members = dict(enumerate(filter(None, collection.members(known)), heads.new_count))
    clusters = adopted.whole.clusters.tolist() if adopted.ran else []
    joining = {head: cluster for head, cluster in enumerate(clusters) if cluster}
    cluster_of_head = joining | {head: each.cluster for head, each in members.items()}
    stored = {each.id: each for each in collection.clusters(sorted({*cluster_of_head.values()}))}
    links = {
        head: Link(kind="exact", to=each.response, score=1.0) for head, each in members.items()
    }
    for head, cluster in joining.items():
        score = rounded(adopted.whole.f1[head])
        links[head] = Link(kind="semantic", to=stored[cluster].representative, score=score)
    return StoredPlaces(cluster_of_head, links, stored)
