"""Trace files from other tools, rebuilt as episodes: each conversation once, in order, each call once."""
