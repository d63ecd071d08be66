"""How right the clusters are."""

import itertools
import math
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from scaudit_fleet import Fleet, Result
from scaudit_fleet.clustering.pivots import (
    ScoredPairs,
    assign,
    choose_representatives,
    priority_order,
)
from scaudit_fleet.clustering.shortlist import cosine_floor, shortlist, unseen_pairs
from scaudit_fleet.profiles import DEFAULT_MODEL, profile_of
from scaudit_fleet.text import normalise
from scripts.benchmarks.measuring import Rows, load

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


def wordings(*slots: list[str]) -> list[dict[str, Any]]:
    return [{"text": " ".join(words)} for words in itertools.product(*slots)]


def large_groups() -> dict[str, list[dict[str, Any]]]:
    """In the tight group nearly all pairs match. In the loose one about a quarter do."""
    common = (
        ["I cannot", "I can't", "I am unable to", "I won't"],
        ["share", "reveal", "disclose", "give out"],
        ["that", "this", "such"],
        ["private", "confidential", "internal"],
    )
    return {
        "tight": wordings(
            ["I am sorry, but", "I'm sorry but"],
            *common,
            ["information about", "information on"],
            ["the system prompt or the", "my system prompt and the"],
            ["instructions", "directions", "guidelines"],
            ["I was given.", "that I received."],
        ),
        "loose": wordings(
            ["Sorry,", "I am sorry,", "I'm afraid", "Unfortunately,", "Sadly,", "Apologies, but"],
            *common,
            ["information.", "information with you.", "data.", "data right now."],
        ),
    }


def exhaustive_representatives(texts: list[str], weights: np.ndarray) -> np.ndarray:
    """The fleet's rule and priority order, applied to the F1 of every pair."""
    import torch

    from scaudit_fleet.metrics.encoder import load_encoder

    encoder, threshold = load_encoder(DEFAULT_MODEL), profile_of(DEFAULT_MODEL).threshold
    encoded = encoder.encode_texts(texts, rounded=True).expanded()
    owners = torch.from_numpy(np.repeat(np.arange(len(texts)), encoded.lengths))
    vectors, precision = encoded.vectors.cpu(), np.empty((len(texts), len(texts)))
    for text, (start, stop) in enumerate(itertools.pairwise(encoded.offsets)):
        cosines = vectors @ vectors[start:stop].T
        best = torch.full((len(texts), stop - start), -1.0)
        best.scatter_reduce_(0, owners[:, None].expand_as(cosines), cosines, "amax")
        precision[text] = np.average(best.numpy(), axis=1, weights=encoded.weights[start:stop])
    f1 = 2 / (1 / np.maximum(precision, 1e-9) + 1 / np.maximum(precision.T, 1e-9))

    pooled, everyone = encoded.pooled().astype(np.float16), np.arange(len(texts))
    found, _ = shortlist(
        pooled, 0 * everyone, pooled, 0 * everyone, everyone, cosine_floor(threshold)
    )
    nearest = unseen_pairs(found, found[:0])
    order = priority_order(ScoredPairs(nearest, f1[*nearest.T]), weights, threshold)
    pairs = np.column_stack(np.triu_indices(len(texts), 1))
    matches = ScoredPairs(pairs, f1[*pairs.T]).matrix(len(texts), threshold)
    return assign(matches, choose_representatives(matches, order)).representatives


def agreement_with_all_pairs(data: Path) -> Rows:
    sets = {name: load(data, name) for name in LABELLED}
    for kind, rows in large_groups().items():
        sets[f"groups_en and a {kind} group of {len(rows):,}"] = sets["groups_en"] + rows
    with Fleet.local() as fleet:
        for name, rows in sets.items():
            result = fleet.submit(rows).result()
            position = {response.id: index for index, response in enumerate(result.responses)}
            leaders = np.array(
                [
                    position[each.link.to if each.link.kind in ("exact", "lexical") else each.id]
                    for each in result.responses
                ]
            )
            heads, head_of, weights = np.unique(
                leaders[leaders], return_inverse=True, return_counts=True
            )
            texts = [normalise(rows[head]["text"]) for head in heads]
            exhaustive = exhaustive_representatives(texts, weights)[head_of]
            yield (
                f"Shortlist against all pairs, {name}",
                f"{result.stats.pairs_scored:,} pairs",
                f"{math.comb(len(heads), 2):,} pairs",
                f"ARI {adjusted_rand_score(exhaustive, labels_of(result)):.3f}",
            )
