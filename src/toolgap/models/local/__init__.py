"""Models that run in this process, through transformers. Importing this package loads no torch."""

from toolgap.models.local.digests import adapter_digest, weights_digest
from toolgap.models.local.model import LocalModel, default_reasoning
from toolgap.models.local.precision import PRECISIONS, resolve_precision

DEFAULT_MODEL = "hf/HuggingFaceTB/SmolLM2-1.7B-Instruct"

__all__ = [
    "DEFAULT_MODEL",
    "PRECISIONS",
    "LocalModel",
    "adapter_digest",
    "default_reasoning",
    "resolve_precision",
    "weights_digest",
]
