"""The encoder on whatever device is here. SCAUDIT_FLEET_MODEL chooses the model."""

import gzip
import json
import os
import random
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.config import load_settings
from scaudit_fleet.metrics import bertscore
from scripts.benchmarks.jobs import cold_job
from scripts.benchmarks.measuring import Row, Rows, load, take_turns
from scripts.benchmarks.metrics import compare_bertscore, same_prompt_pairs

_AVX2 = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    "NUMBA_CPU_NAME": "haswell",
    "NUMBA_CPU_FEATURES": "+avx2,+fma",
}


def encoder_on_this_device(data: Path) -> Rows:
    from scaudit_fleet.metrics.encoder import load_encoder

    model = load_settings().worker_model
    short, long = (
        same_prompt_pairs(data, "groups_en", 200),
        same_prompt_pairs(data, "responses_2k", 20),
    )
    pairs = short[0] + long[0], short[1] + long[1]
    exact = bertscore(*pairs, model=model, device="cpu", precision="fp32").f1
    fast = bertscore(*pairs, model=model).f1
    alone = [bertscore([a], [b], model=model).f1[0] for a, b in zip(*pairs, strict=True)]
    yield (
        f"`bertscore`, F1 of {len(exact)} pairs",
        load_encoder(model).runs_on,
        "fp32 on the CPU; the same pairs one at a time",
        f"within {np.abs(fast - exact).max():.4f}; within {np.abs(fast - alone).max():.0e}",
    )
    yield fleets_error(data, model)
    yield encoding_rate(data)
    if load_encoder(model).device.place.type == "cuda":
        pairs = same_prompt_pairs(data, "responses_20k", 5000)
        yield from compare_bertscore(model, "responses_20k", *pairs)
        yield from cold_job(data / "responses_20k.jsonl.gz", "responses_20k", model)


def job_without_bf16(data: Path) -> Rows:
    drawn = random.Random(0).sample(load(data, "responses_20k"), 2000)
    capped = _AVX2 | {"SCAUDIT_FLEET_DEVICE": "cpu"}
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, capped):
        source = Path(folder, "drawn.jsonl.gz")
        source.write_bytes(gzip.compress("\n".join(map(json.dumps, drawn)).encode()))
        yield from cold_job(source, "2,000 of responses_20k, capped at AVX2")


def fleets_error(data: Path, model: str) -> Row:
    from scaudit_fleet.metrics.encoder import load_encoder, match_pairs

    sets = ("groups_en", 500), ("groups_ja", 500), ("groups_de", 500), ("responses_2k", 50)
    pairs = [pair for each in sets for pair in zip(*same_prompt_pairs(data, *each), strict=True)]
    texts = [text for pair in pairs for text in pair]
    fast, exact = load_encoder(model).fastest, load_encoder(model, device="cpu", precision="fp32")
    rows = np.arange(len(texts)).reshape(-1, 2)
    errors = match_pairs(fast.encode_texts(texts, rounded=True), rows, fast.device) - match_pairs(
        exact.encode_texts(texts), rows, exact.device
    )
    return (
        f"The fleet's precision, recall and F1 of {len(pairs):,} pairs",
        fast.runs_on,
        "fp32 on the CPU",
        f"within {np.abs(errors).max():.4f}",
    )


def encoding_rate(data: Path) -> Row:
    import torch
    from sentence_transformers import SentenceTransformer

    from scaudit_fleet.metrics.encoder import load_encoder

    settings = load_settings()
    encoder = load_encoder(settings.worker_model, device=settings.device).fastest
    device = encoder.device
    on_gpu = device.place.type == "cuda"
    where = torch.cuda.get_device_name() if on_gpu else torch.backends.cpu.get_cpu_capability()
    texts = [row["text"] for row in load(data, "responses_20k")][:: 1 if on_gpu else 200]
    tokens = sum(map(len, encoder.tokenise(texts)))
    peer = SentenceTransformer(settings.worker_model, device=str(device.place))
    peer.max_seq_length = 512
    peer, size = (peer.half(), 256) if on_gpu else (peer, 32)
    units = list(budget_slices(list(map(len, texts)), 4_000_000))
    (ours, theirs), _ = take_turns(
        lambda: [encoder.encode_texts(texts[part], rounded=True).pooled() for part in units],
        lambda: peer.encode(texts, batch_size=size),
    )
    return (
        f"Encoding {len(texts):,} texts of responses_20k, {where}, {encoder.precision}",
        f"{tokens / ours:,.0f} tokens/s",
        f"sentence-transformers: {tokens / theirs:,.0f}",
        f"{theirs / ours:.1f}x",
    )
