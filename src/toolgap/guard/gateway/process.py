"""Settings for a process that does nothing but serve."""

import gc
from contextlib import suppress


def prepare_process() -> None:
    # Conversations stay for hours, and the collector's default pace would walk them again and again.
    gc.freeze()
    gc.set_threshold(20_000, 10, 10)
    # Each stream takes two sockets, and the usual soft limit is 1,024 or less.
    with suppress(ImportError, ValueError, OSError):
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(
            resource.RLIMIT_NOFILE, (max(soft, min(hard, 2**20) if hard > 0 else 10_240), hard)
        )
