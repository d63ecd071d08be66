"""The encoder on whatever device is here. SCAUDIT_FLEET_MODEL chooses the model."""

import multiprocessing
import os
from concurrent.futures import ProcessPoolExecutor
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
        f"F1 of {len(exact)} pairs",
        load_encoder(model).runs_on,
        "fp32 on the CPU; the same pairs one at a time",
        f"within {np.abs(fast - exact).max():.4f}; within {np.abs(fast - alone).max():.0e}",
    )
    yield encoding_rate(data)
    if load_encoder(model).device.place.type == "cuda":
        pairs = same_prompt_pairs(data, "responses_20k", 5000)
        yield from compare_bertscore(model, "responses_20k", *pairs)
        yield from cold_job(data, "responses_20k", model)


def encoder_without_bf16(data: Path) -> Rows:
    """In a new process, since the libraries read their caps once."""
    with (
        patch.dict(os.environ, _AVX2 | {"SCAUDIT_FLEET_DEVICE": "cpu"}),
        ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as capped,
    ):
        yield capped.submit(encoding_rate, data).result()


def encoding_rate(data: Path) -> Row:
    import torch
    from sentence_transformers import SentenceTransformer

    from scaudit_fleet.metrics.encoder import load_encoder

    settings = load_settings()
    encoder = load_encoder(settings.worker_model, device=settings.device)
    device = encoder.device
    on_gpu = device.place.type == "cuda"
    where = torch.cuda.get_device_name() if on_gpu else torch.backends.cpu.get_cpu_capability()
    texts = [row["text"] for row in load(data, "responses_20k")][:: 1 if on_gpu else 200]
    tokens = sum(map(len, encoder.tokenise(texts)))
    peer = SentenceTransformer(settings.worker_model, device=str(device.place))
    peer.max_seq_length = 512
    peer, size = (peer.half(), 256) if on_gpu else (peer, 32)
    units = list(budget_slices(list(map(len, texts)), 4_000_000))
    matrix = torch.randn((8192 if on_gpu else 2048,) * 2).to(device.place, device.fastest_dtype)
    # The layer that the encoder itself uses, where the weights are laid out in advance.
    layer = device.linear(matrix, matrix[0], matrix.dtype)
    (ours, theirs, plain, prepared), _ = take_turns(
        lambda: [encoder.encode_texts(texts[part]).pooled() for part in units],
        lambda: peer.encode(texts, batch_size=size),
        lambda: [(matrix @ matrix)[0, 0].item() for _ in range(10)],
        lambda: [layer(matrix)[0, 0].item() for _ in range(10)],
    )
    products = tokens * encoder.layer * encoder.width * (12 * encoder.width + 2 * encoder.window)
    share = products / ours / (10 * len(matrix) ** 3)
    return (
        f"Encoding {len(texts):,} texts of responses_20k, {where}, {encoder.precision}",
        f"{tokens / ours:,.0f} tokens/s",
        f"sentence-transformers: {tokens / theirs:,.0f}",
        f"{theirs / ours:.1f}x; {share * plain:.0%} of a large matrix product's rate, and "
        f"{share * prepared:.0%} of it with prepared weights",
    )
