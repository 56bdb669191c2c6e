"""Reads Edictum's `Ruleset` and `ContractBundle` files. What toolgap lacks is refused, never ignored."""

from toolgap.policy.edictum.rules import is_ruleset, read_ruleset

__all__ = ["is_ruleset", "read_ruleset"]
