"""Reads back the signature that every result and collection carries."""

import re
from dataclasses import dataclass

_SIGNATURE = re.compile(r"model:(.*)\|revision:.*\|layer:(\d+)\|window:(\d+)\|bleu:.*\|f1:([^|]+)")


@dataclass(frozen=True)
class ClusteringSettings:
    model: str
    layer: int
    window: int
    threshold: float

    @classmethod
    def of(cls, signature: str) -> "ClusteringSettings":
        ((model, layer, window, threshold),) = _SIGNATURE.findall(signature)
        return cls(model, int(layer), int(window), float(threshold))
