"""The metric functions beside the libraries that define them."""

from itertools import pairwise
from pathlib import Path

import numpy as np

from scaudit_fleet.clustering.near_copies import NearCopies, join_near_copies
from scaudit_fleet.metrics import bertscore, bleu_scores, corpus_bleu
from scaudit_fleet.metrics.tokenisers import TOKENISERS
from scaudit_fleet.model_files import download_model
from scaudit_fleet.profiles import DEFAULT_MODEL, profile_of
from scaudit_fleet.text import normalise
from scripts.benchmarks.measuring import Rows, load, take_turns


def same_prompt_pairs(data: Path, name: str, count: int) -> tuple[list[str], list[str]]:
    """Two models' answers to one prompt, spread over the whole file."""
    rows = sorted(load(data, name), key=lambda row: row["group"])
    pairs = [(a["text"], b["text"]) for a, b in pairwise(rows) if a["group"] == b["group"]]
    pairs = [pair for pair in pairs if all(map(str.strip, pair))]
    chosen = [pairs[index] for index in np.linspace(0, len(pairs) - 1, count).astype(int)]
    return [a for a, _ in chosen], [b for _, b in chosen]


def bertscore_speed(data: Path) -> Rows:
    for model, name, count in (
        (DEFAULT_MODEL, "responses_2k", 128),
        (DEFAULT_MODEL, "groups_de", 500),
        ("roberta-base", "responses_2k", 64),
        ("roberta-base", "groups_en", 300),
    ):
        yield from compare_bertscore(model, name, *same_prompt_pairs(data, name, count))


def compare_bertscore(model: str, name: str, candidates: list[str], references: list[str]) -> Rows:
    """Both have their model loaded, and both see whole texts in windows of 512."""
    from bert_score import BERTScorer
    from transformers import AutoTokenizer

    folder, layer = str(download_model(model)), profile_of(model).layer
    peer = BERTScorer(model_type=folder, num_layers=layer)
    if "roberta" in model:
        # transformers 5 ignores the prefix space that bert-score asks for.
        peer._tokenizer = AutoTokenizer.from_pretrained(folder, add_prefix_space=True)
    options = {"model": model, "layer": layer, "window": 512}
    bertscore(["warm"], ["up"], **options)
    (ours, theirs), (our_f1, their_f1) = take_turns(
        lambda: bertscore(candidates, references, **options).f1,
        lambda: peer.score(candidates, references)[2].numpy(),
    )
    tokens = [peer._tokenizer(texts).input_ids for texts in (candidates, references)]
    uncut = [max(map(len, pair)) <= 512 for pair in zip(*tokens, strict=True)]
    yield (
        f"`bertscore`, {Path(model).name}, {len(candidates):,} pairs of {name}",
        f"{ours:.2f} s",
        f"bert-score: {theirs:.2f} s",
        f"{theirs / ours:.1f}x, F1 within {np.abs(our_f1 - their_f1)[uncut].max():.4f}",
    )


def bleu_speed(data: Path) -> Rows:
    import bleuscore
    import sacrebleu

    candidates, references = same_prompt_pairs(data, "responses_20k", 10_000)
    nested = [[reference] for reference in references]
    (corpus, each, sacre, rust), (ours, _, expected, _) = take_turns(
        lambda: corpus_bleu(candidates, nested).score,
        lambda: bleu_scores(candidates, nested),
        lambda: sacrebleu.corpus_bleu(candidates, [references], force=True).score / 100,
        lambda: bleuscore.compute(references=nested, predictions=candidates, max_order=4),
    )
    for function, seconds in (("corpus_bleu", corpus), ("bleu_scores", each)):
        yield (
            f"`{function}`, 10,000 pairs of responses_20k",
            f"{seconds:.2f} s",
            f"sacrebleu: {sacre:.1f} s; bleuscore: {rust:.2f} s",
            f"{sacre / seconds:.1f}x; {rust / seconds:.1f}x",
        )
    if abs(ours - expected) > 1e-9:
        raise RuntimeError(f"BLEU is {ours}, and sacrebleu's is {expected}")


def bleu_join(data: Path) -> Rows:
    texts = [row["text"] for row in load(data, "responses_20k")]

    def join() -> NearCopies:
        distinct = dict.fromkeys(map(normalise, texts))
        return join_near_copies(TOKENISERS["auto"](distinct), np.zeros(len(distinct), int))

    (seconds,), (joined,) = take_turns(join)
    followers = (joined.heads != np.arange(len(joined.heads))).sum()
    yield (
        "BLEU join of responses_20k, tokenising included",
        f"{seconds:.2f} s",
        "",
        f"{followers:,} near-copies from {joined.pairs_scored:,} pairs",
    )
