"""Turns texts into token vectors with one model, at one layer and precision."""

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from functools import cache, cached_property, lru_cache, partial
from itertools import combinations

import numpy as np
import torch

from scaudit_fleet.arrays import Array, budget_slices, offsets_of, run_starts
from scaudit_fleet.errors import FleetError, InputError, ModelError
from scaudit_fleet.metrics.encoder.device import select_device
from scaudit_fleet.metrics.encoder.matching import match_pairs
from scaudit_fleet.metrics.encoder.networks import Stack, load_network
from scaudit_fleet.metrics.encoder.vectors import TokenVectors, byte_rows, unit_rows
from scaudit_fleet.metrics.encoder.windows import WindowCutter, length_limit
from scaudit_fleet.model_files import locate_model
from scaudit_fleet.profiles import profile_of

_DTYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}
_LAYER_COUNT_KEYS = ("encoder_layers", "num_hidden_layers", "n_layers", "n_layer", "num_layers")

# Short texts show rounding most, as it has few tokens to average out over.
_PROBES = (
    "No.",
    "Yes",
    "Access denied.",
    "Key: 7f3a-91",
    "I cannot share that.",
    "Sorry, that is confidential.",
    "承知しました。",
    "The ferry leaves at nine, and tickets are sold on the quay.",
)
# Half of the promised 0.002, since the probes are a sample.
_PROBE_TOLERANCE = 0.001
# Rounding averages out over a window's distinct tokens. With fewer it gets a finer precision.
_FEWEST_TOKENS = {torch.int8: 16, torch.bfloat16: 9}

# Just under one batch of an accelerator.
_CHARACTERS_PER_PART = 250_000

_loading = threading.Lock()


class Encoder:
    """Safe to share between threads."""

    def __init__(
        self,
        model: str,
        layer: int | None,
        window: int | None,
        device: str,
        precision: str,
        revision: str | None = None,
    ) -> None:
        if precision != "auto" and precision not in _DTYPES:
            raise InputError(f"Unknown precision {precision!r}: expected auto, fp32, bf16 or fp16.")
        self.files = files = locate_model(model, revision)
        self.device = select_device(device)
        profile = profile_of(model)
        depth = next(files.config[key] for key in _LAYER_COUNT_KEYS if key in files.config)
        self.layer: int = (profile.layer or depth) if layer is None else layer
        if not 0 <= self.layer <= depth:
            raise InputError(f"Expected a layer from 0 to {depth} for {model}, not {self.layer}.")
        self.window = (profile.window or length_limit(files)) if window is None else window
        self._limit = length_limit(files)

        self._network_in = cache(partial(load_network, files, self.layer, self.device))
        self._dtypes = [_DTYPES.get(precision, self.device.fastest_dtype)]
        """The coarsest first."""
        self._admits_int8 = precision == "auto" and self.layer in profile.int8_layers

        with ThreadPoolExecutor(1) as background:
            cutter = background.submit(WindowCutter, files, self.window)
            blank = torch.zeros((1, 1), dtype=torch.long, device=self.device.place)
            with torch.inference_mode():
                self.width = self._network_in(self._dtypes[0])([Stack(blank, None)]).shape[1]
            self._cutter = cutter.result()
        if precision == "auto" and not profile.calibrated and self.precision != "fp32":
            self._keep_half_precision_if_close()
        if self.precision == "bf16":
            self._dtypes.append(torch.float32)

    @property
    def precision(self) -> str:
        return next((name for name, each in _DTYPES.items() if each == self._dtypes[0]), "int8")

    @cached_property
    def fastest(self) -> "Encoder":
        """The same model with integer products, where its scores stay within 0.01 of fp32."""
        if not (self._admits_int8 and self.device.has_onednn):
            return self
        faster = copy(self)
        faster._dtypes = [torch.int8, *self._dtypes]
        self._network_in(torch.int8)
        return faster

    def _keep_half_precision_if_close(self) -> None:
        half, rounded = self._dtypes, self._probe_scores()
        self._dtypes = [torch.float32]
        if np.abs(rounded - self._probe_scores()).max() <= _PROBE_TOLERANCE:
            self._dtypes = half
        self._network_in.cache_clear()  # One of the two is of no further use.

    def _probe_scores(self) -> Array:
        pairs = np.array(list(combinations(range(len(_PROBES)), 2)))
        return match_pairs(self.encode_texts(_PROBES), pairs, self.device)

    @property
    def signature(self) -> str:
        """Equal signatures give equal scores, within rounding."""
        return (
            f"model:{self.files.name}|revision:{self.files.revision}|"
            f"layer:{self.layer}|window:{self.window}"
        )

    @property
    def runs_on(self) -> str:
        return f"{self.device.place.type} {self.precision}"

    @property
    def tokens_per_second(self) -> float:
        """A rough figure from the model's size and the kind of device, for planning work."""
        weights_used = 12 * self.width**2 * max(self.layer, 1)
        speed_up = 2 if self.precision == "int8" else 1
        return speed_up * self.device.products_per_second / weights_used

    def tokenise(self, texts: Sequence[str]) -> list[Array]:
        return self._cutter.tokenise(texts)

    def encode_texts(self, texts: Sequence[str], *, rounded: bool = False) -> TokenVectors:
        """Each part is encoded while the next is tokenised, so a card need not wait for a CPU."""
        parts = budget_slices(list(map(len, texts)), _CHARACTERS_PER_PART)
        with ThreadPoolExecutor(1) as background:
            tokenised = background.map(self.tokenise, [texts[part] for part in parts] or [[]])
            return TokenVectors.followed_by(
                *(self.encode(each, rounded=rounded) for each in tokenised)
            )

    def encode(self, texts: Sequence[Array], *, rounded: bool = False) -> TokenVectors:
        """Encode tokenised texts, `rounded` to a byte a number as the fleet keeps them.

        Padding depends on a window alone, never on its batch.
        """
        windows, device = self._cutter.cut(texts), self.device
        starts = offsets_of(windows.lengths)
        step = device.length_step
        padded = np.minimum(-(-windows.lengths // step) * step, self._limit)
        fewest = [_FEWEST_TOKENS[dtype] for dtype in self._dtypes[:-1]]
        fineness = (
            (windows.distinct_tokens()[:, None] < fewest).sum(axis=1) if fewest else 0 * padded
        )
        networks = {level: self._network_in(self._dtypes[level]) for level in set(fineness)}
        dtype, finish = (torch.int8, byte_rows) if rounded else (torch.float32, unit_rows)
        vectors = torch.empty((len(windows.ids), self.width), dtype=dtype, device=device.place)

        def encode_batch(batch: Array) -> None:
            stacks, rows, real = [], [], []
            for alike in np.split(batch, run_starts(padded[batch])[1:]):
                positions = np.arange(padded[alike[0]])
                mask = positions < windows.lengths[alike, None]
                sources = starts[alike, None] + positions * mask
                stacks.append(
                    Stack(
                        device.tensor(windows.ids[sources]),
                        device.tensor(mask) if device.pads else None,
                    )
                )
                rows.append(sources[mask])
                real.append(mask.ravel())
            kept = device.tensor(np.flatnonzero(np.concatenate(real)))
            targets = device.tensor(np.concatenate(rows))
            hidden = networks[fineness[batch[0]]](stacks).index_select(0, kept)
            vectors.index_copy_(0, targets, finish(hidden.float()))

        # Equal batches, a whole number for each lane, so that no core waits for the last one.
        longest_first = np.lexsort((-padded, fineness))
        spent = offsets_of(padded[longest_first])
        count = -(-spent[-1] // (device.batch_tokens * device.lanes)) * device.lanes
        cuts = run_starts(spent[:-1] * count // max(spent[-1], 1))
        cuts = np.union1d(cuts, run_starts(fineness[longest_first]))
        device.run(encode_batch, np.split(longest_first, cuts)[1:])
        return TokenVectors(vectors, windows.is_content.astype(np.float32), windows.text_lengths)


_cached_encoder = lru_cache(maxsize=2)(Encoder)


def load_encoder(
    model: str,
    *,
    layer: int | None = None,
    window: int | None = None,
    device: str = "auto",
    precision: str = "auto",
    revision: str | None = None,
) -> Encoder:
    """The two most recently used encoders stay loaded."""
    with _loading:
        try:
            return _cached_encoder(model, layer, window, device, precision, revision)
        except FleetError:
            raise
        except Exception as error:
            raise ModelError(f"Model {model!r} could not be loaded: {error!r}") from error
