"""Runs a model's first layers over a batch of windows."""

import logging
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from scaudit_fleet.errors import ModelError
from scaudit_fleet.metrics.encoder.attention import attend
from scaudit_fleet.metrics.encoder.device import Device
from scaudit_fleet.metrics.encoder.windows import first_position
from scaudit_fleet.metrics.encoder.word_table import word_table
from scaudit_fleet.model_files import ModelFiles

_UNUSED = re.compile(r"(?:^|\.)(?:pooler|decoder)\.")


@dataclass(frozen=True)
class Stack:
    """Windows of one padded length."""

    ids: Tensor
    mask: Tensor | None
    """True for real tokens. None on a device that never pads."""


Network = Callable[[list[Stack]], Tensor]
"""Gives one vector for each id of each stack, in order."""


def load_network(files: ModelFiles, layer: int, device: Device, dtype: torch.dtype) -> Network:
    kind = PackedBert if PackedBert.can_run(files) else TransformersNetwork
    return kind(files, layer, device, dtype)


class TransformersNetwork:
    """Any encoder that transformers knows."""

    def __init__(self, files: ModelFiles, layer: int, device: Device, dtype: torch.dtype) -> None:
        import transformers  # Takes seconds, so only where it is needed.

        config = transformers.AutoConfig.from_pretrained(files.folder, trust_remote_code=False)
        config.num_hidden_layers = layer
        # The layers that are dropped on purpose would be reported as unexpected weights.
        verbosity = transformers.logging.get_verbosity()
        transformers.logging.set_verbosity(logging.ERROR)
        try:
            model, loading = transformers.AutoModel.from_pretrained(
                files.folder,
                config=config,
                dtype=dtype,
                weights_only=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        finally:
            transformers.logging.set_verbosity(verbosity)
        # transformers would leave these random. Neither a pooler nor a decoder is ever run.
        if missing := [key for key in loading["missing_keys"] if not _UNUSED.search(key)]:
            raise ModelError(
                f"The weights of {files.name!r} do not match its architecture: "
                f"{len(missing)} are missing, such as {min(missing)}."
            )
        # The class tells: the configuration of an encoder-only T5 denies having a decoder.
        encoder = model.get_encoder() if hasattr(model, "decoder") else model
        self._model = encoder.to(device.place).eval()

    def __call__(self, stacks: list[Stack]) -> Tensor:
        outputs = (self._model(input_ids=each.ids, attention_mask=each.mask) for each in stacks)
        return torch.cat([output.last_hidden_state.flatten(0, 1) for output in outputs])


@dataclass(frozen=True, kw_only=True)
class _Block:
    query_key_value: Callable[[Tensor], Tensor]
    attention_output: Callable[[Tensor], Tensor]
    attention_norm: Callable[[Tensor], Tensor]
    expand: Callable[[Tensor], Tensor]
    contract: Callable[[Tensor], Tensor]
    output_norm: Callable[[Tensor], Tensor]


class PackedBert:
    """BERT and RoBERTa with the tokens of all stacks in one matrix.

    Only attention needs to know where a window ends, so every other product is large whatever
    the lengths. Sums and norms stay in float32, which halves the error of half precision.
    """

    @staticmethod
    def can_run(files: ModelFiles) -> bool:
        config = files.config
        return (
            config.get("model_type") in {"bert", "roberta", "xlm-roberta"}
            and config.get("hidden_act") == "gelu"
            and config.get("position_embedding_type", "absolute") == "absolute"
            and not config.get("is_decoder")
            and (files.folder / "model.safetensors").is_file()
        )

    def __init__(self, files: ModelFiles, layer: int, device: Device, dtype: torch.dtype) -> None:
        stored = load_file(path := files.folder / "model.safetensors")
        stored_names = {_current_name(name): name for name in stored}
        weights = {name: stored[old] for name, old in stored_names.items()}

        def linear(*names: str, gelu: bool = False) -> Callable[[Tensor], Tensor]:
            weight = torch.cat([weights[f"{name}.weight"] for name in names])
            bias = torch.cat([weights[f"{name}.bias"] for name in names])
            return device.linear(weight, bias, dtype, gelu=gelu)

        def full(name: str) -> Tensor:
            # A copy, or the whole file would stay mapped.
            return weights[name].to(device.place, torch.float32, copy=True)

        def norm(name: str) -> Callable[[Tensor], Tensor]:
            scale, shift = full(f"{name}.LayerNorm.weight"), full(f"{name}.LayerNorm.bias")
            epsilon = files.config.get("layer_norm_eps", 1e-12)
            return lambda rows: functional.layer_norm(rows, scale.shape, scale, shift, epsilon)

        def block(at: str) -> _Block:
            projections = (f"{at}.attention.self.{part}" for part in ("query", "key", "value"))
            return _Block(
                query_key_value=linear(*projections),
                attention_output=linear(f"{at}.attention.output.dense"),
                attention_norm=norm(f"{at}.attention.output"),
                expand=linear(f"{at}.intermediate.dense", gelu=True),
                contract=linear(f"{at}.output.dense"),
                output_norm=norm(f"{at}.output"),
            )

        self._dtype = dtype if dtype.is_floating_point else torch.float32
        self._heads = files.config["num_attention_heads"]
        words = stored_names["embeddings.word_embeddings.weight"]
        self._words = word_table(path, words, stored[words], device)
        self._positions = (
            full("embeddings.position_embeddings.weight")[first_position(files) :]
            + full("embeddings.token_type_embeddings.weight")[0]
        )
        self._embedding_norm = norm("embeddings")
        self._blocks = [block(f"encoder.layer.{index}") for index in range(layer)]

    def __call__(self, stacks: list[Stack]) -> Tensor:
        words = self._words(torch.cat([each.ids.flatten() for each in stacks]))
        places = [self._positions[: each.ids.shape[1]].repeat(len(each.ids), 1) for each in stacks]
        hidden = self._embedding_norm(words.add_(torch.cat(places)))
        for block in self._blocks:
            context = self._attend(block.query_key_value(hidden.to(self._dtype)), stacks)
            hidden = block.attention_norm(hidden.add_(block.attention_output(context)))
            expanded = block.expand(hidden.to(self._dtype))
            hidden = block.output_norm(hidden.add_(block.contract(expanded)))
        return hidden

    def _attend(self, projected: Tensor, stacks: list[Stack]) -> Tensor:
        if stacks[0].mask is None and projected.is_cpu:
            counts, lengths = zip(*(stack.ids.shape for stack in stacks), strict=True)
            exact = attend(projected.float().numpy(), np.repeat(lengths, counts), self._heads)
            return torch.from_numpy(exact).to(self._dtype)
        contexts = []
        parts = torch.split(projected, [stack.ids.numel() for stack in stacks])
        for stack, part in zip(stacks, parts, strict=True):
            heads = part.view(*stack.ids.shape, 3, self._heads, -1).permute(2, 0, 3, 1, 4)
            (queries, keys, values), mask = heads.unbind(), stack.mask
            by_key = None if mask is None else mask[:, None, None]
            context = functional.scaled_dot_product_attention(queries, keys, values, by_key)
            contexts.append(context.transpose(1, 2).reshape(len(part), -1))
        return torch.cat(contexts) if len(contexts) > 1 else contexts[0]


def _current_name(name: str) -> str:
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("Norm.gamma", "Norm.weight").replace("Norm.beta", "Norm.bias")
