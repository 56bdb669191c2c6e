"""Text and YAML files as people and their tools really save them."""
