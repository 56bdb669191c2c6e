"""Each module here is the command of its name, and holds a function `command`."""
