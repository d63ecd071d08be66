"""A handle on a collection."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, BinaryIO

from scaudit_fleet.client.job import LookupJob
from scaudit_fleet.client.session import Session
from scaudit_fleet.client.submission import submit
from scaudit_fleet.errors import InputError
from scaudit_fleet.inputs.intake import Intake
from scaudit_fleet.paging import pages_of
from scaudit_fleet.profiles import full_name
from scaudit_fleet.results import CollectionInfo, Neighbour, StoredCluster
from scaudit_fleet.signatures import ClusteringSettings
from scaudit_fleet.store.collections import StoredCollection
from scaudit_fleet.store.transfer import export_collection, import_collection

_LOOKUP_RESULT_SECONDS = 600
_CLUSTERS_PER_READ = 4096


class Collection:
    def __init__(self, session: Session, name: str) -> None:
        self.name = name
        self._session = session
        self._stored = StoredCollection(session.redis, name)

    def info(self) -> CollectionInfo:
        with self._session.explained():
            info = self._stored.info()
        if info is None:
            raise InputError(f"There is no collection {self.name!r}.")
        return info

    def page(self, offset: int = 0, limit: int = 100) -> list[StoredCluster]:
        """Clusters oldest first, so that an offset stays valid as the collection grows."""
        self.info()
        with self._session.explained():
            return self._stored.clusters(list(islice(self._stored.cluster_ids(offset), limit)))

    def clusters(self) -> Iterator[StoredCluster]:
        self.info()
        with self._session.explained():
            for ids in pages_of(self._stored.cluster_ids(), _CLUSTERS_PER_READ):
                yield from self._stored.clusters(ids)

    def nearest(self, text: str, limit: int = 5, timeout: float | None = None) -> list[Neighbour]:
        """The clusters closest to a text, by a `gpu` worker. At most 32."""
        spec = self._session.settings.job_spec(
            kind="lookup",
            collection=self.name,
            result_seconds=_LOOKUP_RESULT_SECONDS,
            **vars(ClusteringSettings.of(self.info().signature)),
        )
        job = LookupJob(self._session, submit(self._session, spec, Intake([text])))
        try:
            job.wait(timeout)
        finally:
            job.cancel()
        return next(job.rankings())[:limit]

    def export_to(self, file: BinaryIO) -> None:
        self.info()
        with self._session.explained():
            export_collection(self._stored, file)

    def import_from(self, file: BinaryIO) -> None:
        """Create this collection from an export."""
        with self._session.explained():
            import_collection(self._stored, file)

    def delete(self) -> None:
        with self._session.explained():
            self._stored.delete()

    def own_settings(self) -> dict[str, Any]:
        """Those that it was built with, where the caller has set none."""
        with self._session.explained():
            info = self._stored.info()
        if info is None:
            return {}
        built, settings = ClusteringSettings.of(info.signature), self._session.settings
        for name, ours, theirs in (
            ("model", settings.model and full_name(settings.model), built.model),
            ("threshold", settings.threshold, built.threshold),
        ):
            if ours not in (None, theirs):
                raise InputError(
                    f"Collection {self.name!r} was built with the {name} {theirs}, not {ours}, and "
                    "the clusters of the two cannot be compared. Use that, or another collection."
                )
        return {
            name: value for name, value in vars(built).items() if getattr(settings, name) is None
        }
