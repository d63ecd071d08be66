"""The workers' app with an encoder that only sleeps: `celery --app scripts.benchmarks.stand_in`.

It takes a card's time, and its stored vectors have the real size. They mean nothing: the number
that starts a text picks its topic, and so its neighbours.
"""

import re
import sys
import time
import zlib
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np

from scaudit_fleet.pipeline.vectors import estimated_tokens
from scaudit_fleet.workers.celery import app as app

# What an H100 gave with release 0.2.0.
TOKENS_PER_SECOND, _CELLS_PER_SECOND = 2.8e6, 12e9
_WIDTH, _TOPIC_COUNT = 384, 1000

_draw = np.random.default_rng(0)
_TOPICS = _draw.standard_normal((_TOPIC_COUNT, _WIDTH), np.float32)
_ACCENTS = _draw.standard_normal((1009, _WIDTH), np.float32) * 0.6


@dataclass(frozen=True)
class TokenVectors:
    checksums: np.ndarray
    lengths: np.ndarray

    def pooled(self) -> np.ndarray:
        rows = _TOPICS[self.checksums % len(_TOPICS)] + _ACCENTS[self.checksums % len(_ACCENTS)]
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    def packed(self) -> list[bytes]:
        rows = zip(self.checksums.tolist(), self.lengths.tolist(), strict=True)
        return [each.to_bytes(4).ljust(length * (_WIDTH + 1)) for each, length in rows]

    @classmethod
    def unpacked(cls, texts: list[bytes], *_: object) -> "TokenVectors":
        checksums = [int.from_bytes(each[:4]) for each in texts]
        return cls(np.array(checksums, int), np.array(list(map(len, texts)), int) // (_WIDTH + 1))


def encode_texts(texts: list[str], rounded: bool) -> TokenVectors:
    lengths = estimated_tokens(np.array(list(map(len, texts)))).astype(int)
    time.sleep(lengths.sum() / TOKENS_PER_SECOND)
    topics = (int(re.match(r"[0-9]{0,3}", text)[0] or _TOPIC_COUNT - 1) for text in texts)
    checksums = [
        (zlib.crc32(text.encode()) >> 10) * _TOPIC_COUNT + topic
        for text, topic in zip(texts, topics, strict=True)
    ]
    return TokenVectors(np.array(checksums, int), lengths)


def find_matches(texts: TokenVectors, pairs: np.ndarray, *_: object) -> np.ndarray:
    time.sleep(texts.lengths[pairs].prod(axis=1).sum() / _CELLS_PER_SECOND)
    f1 = 0.6 + np.bitwise_xor(*texts.checksums[pairs].T) % 1013 / 6000
    return np.column_stack([f1, f1])


_ENCODER = SimpleNamespace(
    files=SimpleNamespace(revision="stand-in"),
    signature="stand-in",
    runs_on="simulated",
    device=None,
    width=_WIDTH,
    tokens_per_second=5e12 / (12 * 12 * _WIDTH**2),  # As the default model is rated on CUDA.
    encode_texts=encode_texts,
)
_ENCODER.fastest = _ENCODER
sys.modules["scaudit_fleet.metrics.encoder"] = SimpleNamespace(
    TokenVectors=TokenVectors, find_matches=find_matches, load_encoder=lambda *_, **__: _ENCODER
)
