"""lookup (gpu): the nearest clusters of each text, leaving the collection as it is."""

from dataclasses import dataclass

from pydantic import TypeAdapter

from scaudit_fleet.arrays import Array, budget_slices
from scaudit_fleet.jobs import State
from scaudit_fleet.results import Neighbour
from scaudit_fleet.store.results import NEIGHBOURS
from scaudit_fleet.store.workspace import as_lines, lines_of
from scaudit_fleet.tasks.catalogue import compile_catalogue, items_of
from scaudit_fleet.tasks.collection import check_compatible, collection_of, nearest_clusters
from scaudit_fleet.tasks.context import Context
from scaudit_fleet.tasks.model import job_encoder, model_of
from scaudit_fleet.tasks.vectors import Texts, estimated_tokens, fetch_vectors

_RANKING = TypeAdapter(list[Neighbour])


@dataclass(frozen=True)
class Rankings:
    lines: Array


def plan(context: Context) -> list[Texts]:
    check_compatible(context)
    items = compile_catalogue(context)
    parts = budget_slices(estimated_tokens(items.sizes), model_of(context).unit_tokens)
    return [Texts(items.text_keys[part]) for part in parts]


def run(context: Context, unit: Texts) -> Rankings:
    encoder, collection = job_encoder(context), collection_of(context)
    vectors = fetch_vectors(context, encoder, unit.keys).vectors
    rankings = (
        [
            Neighbour(cluster=cluster, score=score)
            for cluster, (_, score) in zip(
                collection.clusters([c for c, _ in each]), each, strict=True
            )
        ]
        for each in nearest_clusters(collection, encoder, vectors, None, floor=-1)
    )
    return Rankings(as_lines(map(_RANKING.dump_json, rankings)))


def merge(context: Context) -> None:
    lines = [line for each in context.outputs("lookup", Rankings) for line in lines_of(each.lines)]
    rankings = (_RANKING.validate_json(lines[item]) for item in items_of(context).of_record)
    NEIGHBOURS.write(context.job, rankings)
    context.job.finish(State.DONE)
