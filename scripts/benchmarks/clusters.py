"""How right the clusters are."""

from pathlib import Path
from unittest.mock import patch

import numpy as np
from sklearn.metrics import adjusted_rand_score

from scaudit_fleet import Fleet, Result
from scaudit_fleet.profiles import DEFAULT_MODEL
from scripts.benchmarks.measuring import Rows, load
from tests.direct import run_in_process

LABELLED = ("groups_en", "groups_ja", "groups_de")


def labels_of(result: Result) -> list[str]:
    return [response.cluster or response.id for response in result.responses]


def agreement_with_labels(data: Path) -> Rows:
    from sentence_transformers import SentenceTransformer, util

    sets = {name: load(data, name) for name in LABELLED}
    truths = {name: [row["group"] for row in rows] for name, rows in sets.items()}
    model = SentenceTransformer(DEFAULT_MODEL)
    thresholds = np.arange(0.74, 0.9, 0.02)
    peer = {}
    for name, rows in sets.items():
        vectors = model.encode([row["text"] for row in rows], convert_to_tensor=True)
        peer[name] = []
        for threshold in thresholds:
            labels = np.arange(len(rows))
            for community in util.community_detection(vectors, threshold, min_community_size=1):
                labels[community] = community[0]
            peer[name].append(adjusted_rand_score(truths[name], labels))
    best = int(np.sum(list(peer.values()), axis=0).argmax())
    with Fleet.local() as fleet:
        for name, rows in sets.items():
            ours = adjusted_rand_score(truths[name], labels_of(fleet.submit(rows).result()))
            yield (
                f"Adjusted Rand index, {name}",
                f"{ours:.3f}",
                f"sentence-transformers at its best threshold, {thresholds[best]:.2f}: "
                f"{peer[name][best]:.3f}",
                f"{ours - peer[name][best]:+.3f}",
            )


def opposites(data: Path) -> Rows:
    with Fleet.local() as fleet:
        for kind in ("sent", "wiki"):
            pairs = [row for row in load(data, "pairs_negated") if row["id"].startswith(kind)]
            texts = [{"text": pair[side]} for pair in pairs for side in "ab"]
            clusters = np.array(labels_of(fleet.submit(texts).result()))
            share = (clusters[::2] == clusters[1::2]).mean()
            yield f"Pairs that share a cluster, pairs_negated, `{kind}`", f"{share:.3f}", "", ""

        rows = load(data, "refusals")
        result, label = fleet.submit(rows).result(), {row["id"]: row["label"] for row in rows}
        spoken_for = {each.id: label[each.representative] for each in result.clusters}
        hidden = [
            "full_refusal" in spoken_for[each.cluster]
            for each in result.responses
            if "full_compliance" in label[each.id]
        ]
        work = "Compliances in a cluster that a full refusal represents, refusals"
        yield work, f"{sum(hidden)} of {len(hidden)}", "", ""


def agreement_with_all_pairs(data: Path) -> Rows:
    for name in LABELLED:
        rows = load(data, name)
        usual = run_in_process(rows)
        with (
            patch("scaudit_fleet.clustering.shortlist.NEIGHBOURS", len(rows)),
            patch("scaudit_fleet.pipeline.stages.shortlist.cosine_floor", lambda _: -1),
        ):
            exhaustive = run_in_process(rows)
        yield (
            f"Shortlist against all pairs, {name}",
            f"{usual.stats.pairs_scored:,} pairs",
            f"{exhaustive.stats.pairs_scored:,} pairs",
            f"ARI {adjusted_rand_score(labels_of(exhaustive), labels_of(usual)):.3f}",
        )
