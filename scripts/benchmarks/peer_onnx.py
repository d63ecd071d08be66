"""The peer on ONNX Runtime in int8: peer_onnx.py FILE MODEL ONNX_FILE.

sentence-transformers' own ONNX backend needs an older transformers than this project allows. So
this takes the same steps: dynamic quantisation, batches of 32 by length, and the tokens' mean.
"""

import gzip
import json
import sys
from pathlib import Path

import numpy as np
import onnxruntime
import torch
from sentence_transformers import util
from transformers import AutoModel, AutoTokenizer

_INPUTS = ["input_ids", "attention_mask"]


class _Hidden(torch.nn.Module):
    def __init__(self, model: str) -> None:
        super().__init__()
        self.model = AutoModel.from_pretrained(model, attn_implementation="eager")

    def forward(self, ids: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=ids, attention_mask=mask).last_hidden_state


def export(model: str, folder: Path) -> Path:
    from onnxruntime.quantization import quantize_dynamic

    sample = AutoTokenizer.from_pretrained(model)(["One.", "A longer one."], padding=True)
    torch.onnx.export(
        _Hidden(model).eval(),
        tuple(torch.tensor(sample[name]) for name in _INPUTS),
        folder / "fp32.onnx",
        input_names=_INPUTS,
        dynamic_axes={name: {0: "texts", 1: "tokens"} for name in _INPUTS},
        dynamo=False,
    )
    quantize_dynamic(folder / "fp32.onnx", folder / "int8.onnx", per_channel=True)
    return folder / "int8.onnx"


def main(source: str, model: str, onnx_file: str) -> None:
    with gzip.open(source) as lines:
        texts = sorted({json.loads(line)["text"] for line in lines}, key=len, reverse=True)
    tokenizer, session = (
        AutoTokenizer.from_pretrained(model),
        onnxruntime.InferenceSession(onnx_file),
    )
    sums = []
    for start in range(0, len(texts), 32):
        batch = tokenizer(texts[start : start + 32], padding=True, truncation=True, max_length=512)
        inputs = {name: np.array(batch[name]) for name in _INPUTS}
        sums.append((session.run(None, inputs)[0] * inputs["attention_mask"][..., None]).sum(1))
    vectors = torch.tensor(np.concatenate(sums), dtype=torch.float32)
    print(len(util.community_detection(vectors, threshold=0.85, min_community_size=1)))


if __name__ == "__main__":
    main(*sys.argv[1:])
