"""Finds a model's files in a folder or on the Hugging Face hub, without importing torch."""

import hashlib
import json
import logging
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from itertools import product
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from scaudit_fleet.errors import ModelError
from scaudit_fleet.profiles import full_name

_SUPPORT_FILES = ("*.json", "*.txt", "*.model")
# In order of preference. The second kind is read with torch's weights-only loader.
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")

_SINGLE_FILES = ("model.safetensors", "pytorch_model.bin")

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class ModelFiles:
    name: str
    folder: Path
    revision: str
    """The hub's commit, or for a folder a digest of its files."""

    @cached_property
    def config(self) -> dict[str, Any]:
        return self.settings_in("config.json")

    def settings_in(self, file_name: str) -> dict[str, Any]:
        path = self.folder / file_name
        return dict(json.loads(path.read_bytes())) if path.is_file() else {}


def locate_model(model: str, revision: str | None = None) -> ModelFiles:
    """Use the folder of that name, or the cached copy, and only then the network."""
    if Path(model, "config.json").is_file():
        return ModelFiles(model, Path(model), _digest_of_files(Path(model)))
    folder = download_model(name := full_name(model), revision)
    return ModelFiles(name, folder, folder.name)


def download_model(model: str, revision: str | None = None) -> Path:
    """Fetch what the cache lacks, with progress bars on standard error."""
    if Path(model, "config.json").is_file():
        return Path(model)
    name, cause = full_name(model), "it has no weights or no tokenizer"
    for offline, weights in product((True, False), _WEIGHT_FILES):
        if not offline and weights == _WEIGHT_FILES[0]:
            logger.warning("Downloading %s from Hugging Face.", name)
        try:
            folder = hub.snapshot_download(
                name,
                revision=revision,
                allow_patterns=[*_SUPPORT_FILES, weights],
                ignore_patterns="*/*",
                local_files_only=offline,
            )
        except Exception as error:
            if offline:
                continue
            cause = type(error).__name__
            break
        if _is_complete(Path(folder)):
            return Path(folder)
    raise ModelError(
        f"Model {model!r} is not a folder with a config.json, and could not be fetched from "
        f"Hugging Face ({cause}). Check the name, the revision and the network."
    )


def _matching(files: list[str], *patterns: str) -> list[str]:
    return sorted(file for file in files if any(fnmatch(file, each) for each in patterns))


def _is_complete(folder: Path) -> bool:
    """A download that was cut short leaves a folder with some of the files."""
    files = [path.name for path in folder.iterdir()]
    indexes = (
        json.loads((folder / each).read_bytes()) for each in _matching(files, "*.index.json")
    )
    layouts = [
        *([each] for each in _SINGLE_FILES),
        *(each["weight_map"].values() for each in indexes),
    ]
    has_weights = any(set(layout) <= set(files) for layout in layouts)
    has_tokenizer = _matching(files, "tokenizer.json", "vocab.*", "*.model")
    return has_weights and "config.json" in files and bool(has_tokenizer)


def _digest_of_files(folder: Path) -> str:
    names = _matching([path.name for path in folder.iterdir()], *_SUPPORT_FILES, *_WEIGHT_FILES)
    combined = hashlib.sha256()
    for name in names:
        with (folder / name).open("rb") as file:
            combined.update(hashlib.file_digest(file, "sha256").digest())
    return combined.hexdigest()[:40]
