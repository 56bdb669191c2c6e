"""Statistics over scored episodes, the release gate, and their renderings."""
