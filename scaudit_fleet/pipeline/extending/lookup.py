"""Finds the nearest clusters of each text, and leaves the collection as it is."""

from dataclasses import dataclass

from scaudit_fleet.pipeline.engine import Job, Output, Stage
from scaudit_fleet.pipeline.extending.index import nearest_clusters
from scaudit_fleet.pipeline.extending.known import compatible_collection
from scaudit_fleet.pipeline.result_pages import NEIGHBOURS
from scaudit_fleet.pipeline.stages.catalogue import Texts
from scaudit_fleet.pipeline.stages.load import Model
from scaudit_fleet.pipeline.tables import JsonRows
from scaudit_fleet.pipeline.vectors import SomeTexts, VectorSource, encoding_units
from scaudit_fleet.results import Neighbour


@dataclass(frozen=True)
class Rankings:
    of_text: JsonRows[list[Neighbour]]


@dataclass(frozen=True)
class Lookup(Stage[SomeTexts, Rankings], name="lookup", queue="gpu"):
    texts: Output[Texts]
    model: Output[Model]

    def plan(self, job: Job) -> list[SomeTexts]:
        return encoding_units(self.texts.whole.keys, self.texts.whole.sizes, self.model.shared)

    def run(self, job: Job, unit: SomeTexts) -> Rankings:
        source, collection = (
            VectorSource(job, self.model.shared),
            compatible_collection(job, self.model),
        )
        vectors, rankings = source.of_keys(unit.text_keys), []
        for nearest in nearest_clusters(collection, source.encoder, vectors, None, floor=-1):
            pairs = zip(
                collection.clusters([each.cluster for each in nearest]), nearest, strict=True
            )
            rankings.append([Neighbour(cluster=cluster, score=each.f1) for cluster, each in pairs])
        return Rankings(JsonRows.of(list[Neighbour], rankings))


def write_rankings(job: Job, texts: Output[Texts], rankings: Output[Rankings]) -> None:
    NEIGHBOURS.write(job.store, (rankings.whole.of_text[n] for n in texts.whole.text_of_record))
