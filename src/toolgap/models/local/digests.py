"""Digests of a folder's weights, so that a model trained further does not keep its older episodes."""

import hashlib
from pathlib import Path

from toolgap.core.hashing import digest
from toolgap.models.local.adapters import CONFIG, WEIGHTS, adapter_folder, base_model

_MODEL_FILES = (
    "*.safetensors",
    "pytorch_model*.bin",
    "config.json",
    "generation_config.json",
    "tokenizer*",
    "chat_template.*",
)


def adapter_digest(name: str) -> str | None:
    folder = adapter_folder(name)
    if folder is None or not (folder / WEIGHTS).is_file():
        return None
    return digest(_file_digest(folder / WEIGHTS), (folder / CONFIG).read_bytes())


def weights_digest(name: str) -> str | None:
    """Of a whole model in a folder, or of an adapter's base in one. A model on the hub has none."""
    adapter = adapter_folder(name)
    try:
        folder = Path(base_model(adapter) if adapter else name).expanduser()
    except ValueError:  # loading the adapter says what is wrong with it
        return None
    files = {path for pattern in _MODEL_FILES for path in folder.glob(pattern) if path.is_file()}
    return digest({path.name: _file_digest(path) for path in files}) if files else None


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
