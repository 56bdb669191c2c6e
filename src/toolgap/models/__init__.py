"""One request to one reply, from a provider over HTTP or from a model in this process."""

from toolgap.core.errors import ToolgapError
from toolgap.models.base import Model
from toolgap.models.endpoint import find_endpoint
from toolgap.models.providers import LOCAL, split_name

DEFAULT_CONCURRENCY = 16


def open_model(
    name: str,
    *,
    base_url: str | None = None,
    concurrency: int | None = None,
    timeout: float = 300,
    precision: str | None = None,
) -> Model:
    """Checks the provider's name and key at once, and connects on the first reply."""
    provider, model = split_name(name)
    if concurrency is not None and concurrency < 1:
        raise ToolgapError(f"The concurrency must be 1 or more, not {concurrency}.")
    if provider == LOCAL:
        from toolgap.models.local import LocalModel

        return LocalModel(model, precision=precision, batch_size=concurrency)
    if not timeout > 0:
        raise ToolgapError(f"The time-out must be more than 0 seconds, not {timeout}.")
    endpoint = find_endpoint(provider, base_url)
    from toolgap.models.hosted import HostedModel

    return HostedModel(name, endpoint, concurrency or DEFAULT_CONCURRENCY, timeout)
