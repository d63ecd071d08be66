"""The encoder on whatever device is here. SCAUDIT_FLEET_MODEL chooses the model."""

from pathlib import Path

import numpy as np

from scaudit_fleet.arrays import budget_slices
from scaudit_fleet.config import load_settings
from scaudit_fleet.metrics import bertscore
from scaudit_fleet.model_files import download_model
from scripts.benchmarks.jobs import cold_job
from scripts.benchmarks.measuring import Rows, load, take_turns
from scripts.benchmarks.metrics import compare_bertscore, same_prompt_pairs


def encoder_on_this_device(data: Path) -> Rows:
    import torch
    from sentence_transformers import SentenceTransformer

    from scaudit_fleet.metrics.encoder import load_encoder

    model = load_settings().worker_model
    encoder = load_encoder(model)
    on_gpu = encoder.device.place.type == "cuda"
    where = torch.cuda.get_device_name() if on_gpu else encoder.runs_on

    short, long = (
        same_prompt_pairs(data, "groups_en", 200),
        same_prompt_pairs(data, "responses_2k", 20),
    )
    pairs = short[0] + long[0], short[1] + long[1]
    exact = bertscore(*pairs, model=model, device="cpu", precision="fp32").f1
    fast = bertscore(*pairs, model=model).f1
    alone = [bertscore([a], [b], model=model).f1[0] for a, b in zip(*pairs, strict=True)]
    yield (
        f"F1 of {len(exact)} pairs on {where}",
        encoder.precision,
        "fp32 on the CPU; the same pairs one at a time",
        f"within {np.abs(fast - exact).max():.5f}; within {np.abs(fast - alone).max():.0e}",
    )

    texts = [row["text"] for row in load(data, "responses_20k")][:: 1 if on_gpu else 200]
    tokens = sum(map(len, encoder.tokenise(texts)))
    peer = SentenceTransformer(str(download_model(model)))
    peer.max_seq_length = 512
    peer, size = (peer.half(), 256) if on_gpu else (peer, 32)
    units = list(budget_slices(list(map(len, texts)), 4_000_000))
    dtype = encoder.device.fastest_dtype
    matrix = torch.randn((8192 if on_gpu else 2048,) * 2, device=encoder.device.place).to(dtype)
    (ours, theirs, product), _ = take_turns(
        lambda: [encoder.encode(encoder.tokenise(texts[part])).pooled() for part in units],
        lambda: peer.encode(texts, batch_size=size),
        lambda: [(matrix @ matrix)[0, 0].item() for _ in range(10)],
    )
    width = encoder.width
    products = tokens * encoder.layer * (12 * width**2 + 2 * width * encoder.window)
    yield (
        f"Encoding {len(texts):,} texts on {where}, tokenising included",
        f"{tokens / ours:,.0f} tokens/s",
        f"sentence-transformers: {tokens / theirs:,.0f}",
        f"{theirs / ours:.1f}x; {products / ours / (10 * len(matrix) ** 3 / product):.0%} of a "
        "large matrix product's rate",
    )
    if on_gpu:
        yield from compare_bertscore(
            model, "responses_20k", *same_prompt_pairs(data, "responses_20k", 5000)
        )
        yield from cold_job(data, "responses_20k", 1, model)
