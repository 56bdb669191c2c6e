"""Keeps episodes and verdicts in a result folder, and turns them into tables."""

from toolgap.store.reading import Store
from toolgap.store.writing import WritableStore

__all__ = ["Store", "WritableStore"]
