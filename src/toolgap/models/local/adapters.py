"""PEFT adapters, such as LoRA: a folder of small weights that change a base model."""

import json
from pathlib import Path
from typing import Any

from toolgap.core.errors import MissingExtraError

CONFIG, WEIGHTS = "adapter_config.json", "adapter_model.safetensors"


def adapter_folder(name: str) -> Path | None:
    """The folder that `name` gives, if it holds an adapter."""
    folder = Path(name).expanduser()
    return folder if (folder / CONFIG).is_file() else None


def base_model(folder: Path) -> str:
    """The name of the model that the adapter was trained on."""
    if not (folder / WEIGHTS).is_file():
        raise ValueError(f"the adapter has no {WEIGHTS}")
    base = json.loads((folder / CONFIG).read_bytes()).get("base_model_name_or_path")
    if not base or adapter_folder(base):
        raise ValueError(f"{CONFIG} must name a whole model as its base_model_name_or_path")
    return str(base)


def merge(network: Any, folder: Path) -> Any:
    """Adds the adapter to the network's weights, so that it runs as fast as its base."""
    try:
        from peft import PeftModel
    except ImportError:
        raise MissingExtraError("An adapter", "local") from None

    # By default PEFT only warns of weights that do not fit, and the base model would be tested instead.
    adapted = PeftModel.from_pretrained(network, folder, torch_device="cpu", strict_adapter_check="error")
    return adapted.merge_and_unload(safe_merge=True)
