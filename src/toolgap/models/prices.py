"""What a reply cost, by the list prices bundled with genai-prices. Nothing is fetched."""

from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from toolgap.core.requests import Usage
from toolgap.models.providers import PROVIDERS

if TYPE_CHECKING:
    from genai_prices.types import ModelInfo


def cost_of(name: str, usage: Usage) -> float | None:
    """None where the price or the usage is unknown."""
    if usage.input_tokens is None or usage.output_tokens is None or (model := _listed(name)) is None:
        return None
    import genai_prices

    counts = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return float(model.get_prices(datetime.now(UTC)).calc_price(counts)["total_price"]) or None
    except ValueError:  # counts that contradict each other
        return None


@cache
def _listed(name: str) -> "ModelInfo | None":
    provider, _, model = name.partition("/")
    if provider not in PROVIDERS or (price_list := PROVIDERS[provider].price_list) is None:
        return None
    import genai_prices

    try:
        return genai_prices.calc_price(genai_prices.Usage(), model, provider_id=price_list).model
    except LookupError:
        return None
