"""Frozen value types, hashing and errors: what every other part shares."""
