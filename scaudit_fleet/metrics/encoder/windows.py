"""Cuts texts into windows of model tokens, so that all of a text is encoded."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from tokenizers import Tokenizer

from scaudit_fleet.arrays import Array, concatenated_ranges, offsets_of, run_starts
from scaudit_fleet.errors import InputError, ModelError
from scaudit_fleet.model_files import ModelFiles
from scaudit_fleet.text import is_blank, well_formed

# The published metric starts these models' texts with a space, like any word inside a sentence.
_PREFIX_SPACE_MODELS = {"bart", "gpt2", "led", "longformer", "roberta"}
# These number their positions from the padding id on, which costs them a few.
_OFFSET_POSITION_MODELS = {"camembert", "longformer", "mpnet", "roberta", "xlm-roberta"}
_USUAL_LIMIT = 512


@dataclass(frozen=True)
class Windows:
    """The windows of several texts, end to end."""

    ids: Array
    is_content: Array
    """False for the special tokens around each window."""
    lengths: Array
    text_lengths: Array

    def distinct_tokens(self) -> Array:
        keys = np.sort(np.repeat(np.arange(len(self.lengths)), self.lengths) << 32 | self.ids)
        return np.bincount(keys[run_starts(keys)] >> 32, minlength=len(self.lengths))


def first_position(files: ModelFiles) -> int:
    offset = files.config.get("model_type") in _OFFSET_POSITION_MODELS
    return int(files.config.get("pad_token_id", 1)) + 1 if offset else 0


def length_limit(files: ModelFiles) -> int:
    """Tokenizers may declare no limit, or 1e30, so the model's configuration counts too."""
    declared = files.settings_in("tokenizer_config.json").get("model_max_length")
    positions = files.config.get("max_position_embeddings") or files.config.get("n_positions")
    limits = (declared, positions and positions - first_position(files))
    return int(min((limit for limit in limits if limit and 0 < limit < 1e6), default=_USUAL_LIMIT))


def _load_tokenizer(files: ModelFiles) -> Tokenizer:
    if (path := files.folder / "tokenizer.json").is_file():
        return Tokenizer.from_file(str(path))
    from transformers import AutoTokenizer  # Takes seconds, so only where it is needed.

    converted = AutoTokenizer.from_pretrained(files.folder, trust_remote_code=False)
    tokenizer: Tokenizer = converted.backend_tokenizer
    # Given no vocabulary file, transformers makes up one that holds only the special tokens.
    if tokenizer.get_vocab_size() <= len(tokenizer.get_added_tokens_decoder()):
        raise ModelError(f"Model {files.name!r} has no tokenizer files.")
    return tokenizer


class WindowCutter:
    def __init__(self, files: ModelFiles, window: int) -> None:
        self._tokenizer = _load_tokenizer(files)
        self._tokenizer.no_truncation()
        self._tokenizer.no_padding()
        self._tokenizer.encode_special_tokens = True
        self._lead = " " if files.config.get("model_type") in _PREFIX_SPACE_MODELS else ""

        sample = self._tokenizer.encode("a")
        content = np.flatnonzero(np.array(sample.special_tokens_mask) == 0)
        self._opening, self._closing = sample.ids[: content[0]], sample.ids[content[-1] + 1 :]
        self._capacity = window - len(self._opening) - len(self._closing)
        if self._capacity < 1 or window > length_limit(files):
            raise InputError(
                f"Expected a window of {window - self._capacity + 1} to {length_limit(files)} "
                f"tokens for {files.name}, not {window}."
            )
        # SentencePiece vocabularies hold "</s>" as an ordinary piece too, so it is spelled out.
        self._spelled_out = {
            special: self._spell(self._tokenizer.id_to_token(special) or "")
            for special in self._opening + self._closing
        }

    def _spell(self, token: str) -> list[int]:
        return [each for each in map(self._tokenizer.token_to_id, token) if each is not None]

    def tokenise(self, texts: Sequence[str]) -> list[Array]:
        """Token ids without special tokens. A blank text has none."""
        inputs = [
            "" if is_blank(text) else self._lead + well_formed(text).strip() for text in texts
        ]
        encodings = self._tokenizer.encode_batch_fast(inputs, add_special_tokens=False)
        return [self._without_specials(encoding.ids) for encoding in encodings]

    def _without_specials(self, ids: list[int]) -> Array:
        if any(special in ids for special in self._spelled_out):
            ids = list(chain.from_iterable(self._spelled_out.get(each, [each]) for each in ids))
        return np.array(ids, np.int32)

    def cut(self, texts: Sequence[Array]) -> Windows:
        """A text's windows are of equal length, so that no scrap is encoded without context."""
        sizes = np.array([len(ids) for ids in texts], np.int64)
        counts = -(-sizes // self._capacity)
        owner = np.repeat(np.arange(len(texts)), counts)
        share, spare = np.divmod(sizes[owner], counts[owner])
        content = share + (concatenated_ranges(0, counts) < spare)
        specials = len(self._opening) + len(self._closing)
        starts = offsets_of(content + specials)

        is_content = np.zeros(starts[-1], dtype=bool)
        is_content[concatenated_ranges(starts[:-1] + len(self._opening), content)] = True
        ids = np.empty(starts[-1], np.int64)
        ids[is_content] = np.concatenate([np.empty(0, np.int32), *texts])
        ids[~is_content] = np.tile(self._opening + self._closing, len(content))
        return Windows(ids, is_content, content + specials, sizes + counts * specials)
