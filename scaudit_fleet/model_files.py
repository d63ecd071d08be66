"""Finds a model's files in a folder or on the Hugging Face hub, without importing torch."""

import hashlib
import json
import logging
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import cached_property
from pathlib import Path
from typing import Any

import huggingface_hub as hub

from scaudit_fleet.errors import ModelError
from scaudit_fleet.profiles import full_name

_SUPPORT_FILES = ("*.json", "*.txt", "*.model")
# In order of preference. The second kind is read with torch's weights-only loader.
_WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")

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


def locate_model(model: str) -> ModelFiles:
    """Use the folder of that name, or the cached copy, and only then the network."""
    if Path(model, "config.json").is_file():
        return ModelFiles(model, Path(model), _digest_of_files(Path(model)))
    return ModelFiles(name := full_name(model), folder := download_model(name), folder.name)


def download_model(model: str) -> Path:
    """Fetch what the cache lacks, with progress bars on standard error."""
    if Path(model, "config.json").is_file():
        return Path(model)
    name = full_name(model)
    try:
        config = hub.try_to_load_from_cache(name, "config.json")
        if isinstance(config, str) and _is_complete(folder := Path(config).parent):
            return folder
        logger.warning("Downloading %s from Hugging Face.", name)
        files = [file for file in hub.HfApi().list_repo_files(name) if "/" not in file]
        weights = next(filter(None, (_matching(files, kind) for kind in _WEIGHT_FILES)), [])
        for file in [*_matching(files, *_SUPPORT_FILES), *weights]:
            hub.hf_hub_download(name, file)
        return Path(hub.hf_hub_download(name, "config.json")).parent
    except Exception as error:
        raise ModelError(
            f"Model {model!r} is not a folder with a config.json, and could not be fetched from "
            f"Hugging Face ({type(error).__name__}). Check the name and the network."
        ) from error


def _matching(files: list[str], *patterns: str) -> list[str]:
    return sorted(file for file in files if any(fnmatch(file, each) for each in patterns))


def _is_complete(folder: Path) -> bool:
    # Weights are fetched last, so they mark a finished download. Shards are checked by the hub.
    files = [path.name for path in folder.iterdir()]
    has_weights = _matching(files, "model.safetensors", "pytorch_model.bin")
    return bool(has_weights and _matching(files, "tokenizer.json", "vocab.*", "*.model"))


def _digest_of_files(folder: Path) -> str:
    names = _matching([path.name for path in folder.iterdir()], *_SUPPORT_FILES, *_WEIGHT_FILES)
    combined = hashlib.sha256()
    for name in names:
        with (folder / name).open("rb") as file:
            combined.update(hashlib.file_digest(file, "sha256").digest())
    return combined.hexdigest()[:40]
