"""All that differs between CUDA, MPS and the CPU."""

import os
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from dataclasses import dataclass
from functools import cache, partial
from typing import TypeVar

import torch
from torch import Tensor
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from scaudit_fleet.arrays import Array
from scaudit_fleet.errors import InputError
from scaudit_fleet.metrics.encoder import onednn

T = TypeVar("T")

_ATTENTION_KERNELS = [SDPBackend.EFFICIENT_ATTENTION, SDPBackend.FLASH_ATTENTION, SDPBackend.MATH]


@dataclass(frozen=True, kw_only=True)
class Device:
    place: torch.device
    fastest_dtype: torch.dtype
    batch_tokens: int
    """Tokens in one pass of the network."""
    batch_cells: int
    """Numbers held at a time when pairs are matched."""
    length_step: int
    """Windows are padded to a multiple of this, trading arithmetic for fewer kernel launches."""
    products_per_second: float
    """Multiplications, as an order of magnitude."""

    @property
    def lanes(self) -> int:
        return torch.get_num_threads() if self.place.type == "cpu" else 1

    @property
    def pads(self) -> bool:
        """An accelerator needs few shapes. On a CPU, compiled loops take each text as it is."""
        return self.length_step > 1

    @property
    def has_onednn(self) -> bool:
        return self.place.type == "cpu" and onednn.is_available()

    def tensor(self, array: Array) -> Tensor:
        return torch.from_numpy(array).to(self.place)

    def run(self, work: Callable[[Array], T], batches: Iterable[Array]) -> list[T]:
        """Apply `work` to each batch, in order. A batch that does not fit is run in halves."""
        attempt = partial(_halving_on_out_of_memory, work)
        each = _single_threaded_lanes(self.lanes).map if self.lanes > 1 else map
        # cuDNN's attention compiles a plan for each new shape, and nearly every shape here is new.
        with sdpa_kernel(_ATTENTION_KERNELS) if self.place.type == "cuda" else nullcontext():
            return [result for results in each(attempt, batches) for result in results]

    def linear(
        self, weight: Tensor, bias: Tensor, dtype: torch.dtype, *, gelu: bool = False
    ) -> Callable[[Tensor], Tensor]:
        if dtype == torch.int8:
            return onednn.int8_linear(weight.float(), bias.float(), self.batch_tokens, gelu=gelu)
        weight, bias = weight.to(self.place, dtype), bias.to(self.place, dtype)
        if self.has_onednn:
            return onednn.float_linear(weight, bias, self.batch_tokens, gelu=gelu)
        if gelu:
            return lambda rows: functional.gelu(functional.linear(rows, weight, bias))
        return lambda rows: functional.linear(rows, weight, bias)


def select_device(name: str) -> Device:
    """`auto` is CUDA or MPS where present, else the CPU."""
    if name == "auto":
        accelerators = {"cuda": torch.cuda.is_available, "mps": torch.mps.is_available}
        name = next((kind for kind, present in accelerators.items() if present()), "cpu")
    try:
        place = torch.empty(0, device=name).device
    except (RuntimeError, AssertionError):
        raise InputError(f"Device {name!r} is not available. Try auto, cpu, cuda or mps.") from None
    if place.type == "cpu":
        return Device(
            place=place,
            fastest_dtype=torch.bfloat16 if onednn.has_fast_bfloat16() else torch.float32,
            batch_tokens=1024,
            batch_cells=1 << 20,
            length_step=1,
            products_per_second=2e11,
        )
    return Device(
        place=place,
        fastest_dtype=torch.float16,
        batch_tokens=1 << 16,
        batch_cells=1 << 27,
        length_step=32,
        products_per_second=5e12 if place.type == "cuda" else 1e12,
    )


def _halving_on_out_of_memory(work: Callable[[Array], T], batch: Array) -> list[T]:
    try:
        with torch.inference_mode():
            return [work(batch)]
    except (RuntimeError, MemoryError) as error:
        # Only CUDA has a class for it. The CPU's and MPS's allocators say so in words.
        exhausted = isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
            words in str(error) for words in ("out of memory", "allocate memory")
        )
        if not exhausted or len(batch) == 1:
            raise
    # Outside the handler, whose traceback would keep the failed tensors alive.
    halves = (batch[: len(batch) // 2], batch[len(batch) // 2 :])
    return [result for half in halves for result in _halving_on_out_of_memory(work, half)]


@cache
def _single_threaded_lanes(count: int) -> ThreadPoolExecutor:
    """A batch per core beats all cores on one batch, and rounds alike on any number of cores."""
    ready = threading.Barrier(count)

    def use_one_thread(_: int) -> None:
        torch.get_num_threads()  # The first use in a thread would undo the next line.
        torch.set_num_threads(1)
        ready.wait()

    lanes = ThreadPoolExecutor(count, thread_name_prefix="encoder")
    list(lanes.map(use_one_thread, range(count)))
    torch.set_num_threads(count)  # The setting is also the default for the caller's new threads.
    return lanes


os.register_at_fork(after_in_child=_single_threaded_lanes.cache_clear)
