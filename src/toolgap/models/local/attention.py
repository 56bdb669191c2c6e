"""Attention over the prefix tree: one forward pass serves many requests, with no padding.

The tokens of a step form one row. They are in the tree's depth-first order, so the replies that attend to
a segment are neighbours, and one matrix product covers them all. Prompts use torch's own attention.
"""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

from toolgap.models.local.prefix_cache import Segment

IMPLEMENTATION = "toolgap_tree"
# Tokens meet only in plain causal attention in these. The tests compare each with `generate`.
SHAREABLE = frozenset(
    {"cohere", "gemma", "gpt_neox", "granite", "llama", "mistral", "mixtral", "olmo", "olmo2", "phi", "phi3"}
    | {"granitemoehybrid", "qwen2", "qwen3", "qwen3_moe", "smollm3", "starcoder2"}
)


def can_share(config: Any) -> bool:
    if config.model_type not in SHAREABLE:
        return False
    if config.model_type == "granitemoehybrid" and set(config.layer_types) != {"full_attention"}:
        return False  # Granite 4 comes with and without recurrent layers
    window = getattr(config, "sliding_window", None)
    # These two rotate a position differently as the text grows, so a cached key would go stale.
    stretches = (getattr(config, "rope_parameters", None) or {}).get("rope_type") in ("dynamic", "longrope")
    return not stretches and not (window and window < config.max_position_embeddings)


@dataclass
class _Span:
    segment: Segment
    first: int  # the row of its first new token
    new: int
    first_reply: int  # the replies from this one up to `stop_reply` attend to it
    stop_reply: int = 0

    @property
    def rows(self) -> slice:
        return slice(self.first, self.first + self.new)


class Step:
    """One forward pass: the next token of every reply that is ready, and up to `chunk` tokens of prompts."""

    def __init__(self, root: Segment, chunk: int, storage: torch.dtype) -> None:
        self._storage = storage
        self._spans: list[_Span] = []
        self._replies: list[_Span] = []
        self._tokens: list[int] = []
        self._positions: list[int] = []
        self._slot = 0
        stack: list[Segment | _Span] = root.children[::-1]  # type: ignore[assignment]
        while stack:
            segment = stack.pop()
            if isinstance(segment, _Span):
                segment.stop_reply = len(self._replies)
            elif segment.holders:
                missing = len(segment.tokens) - segment.computed
                new = missing if segment.growing else min(missing, chunk)
                chunk -= 0 if segment.growing else new
                stack.append(self._add(segment, new))
                if new == missing:
                    stack += segment.children[::-1]

    def _add(self, segment: Segment, new: int) -> _Span:
        self._spans.append(_Span(segment, len(self._tokens), new, len(self._replies)))
        if segment.growing:
            self._replies.append(self._spans[-1])
        self._tokens += segment.tokens[segment.computed : segment.computed + new]
        self._positions += range(segment.start + segment.computed, segment.start + segment.computed + new)
        return self._spans[-1]

    def run(self, network: Any) -> dict[Segment, Tensor]:
        """The logits for the next token of each reply that was ready."""
        rows = [span.first for span in self._replies]
        self._reply_rows = torch.tensor(rows or [0], device=network.device)
        logits = network(
            input_ids=torch.tensor([self._tokens], device=network.device),
            position_ids=torch.tensor([self._positions], device=network.device),
            logits_to_keep=self._reply_rows,
            use_cache=False,
            tree_step=self,
        ).logits[0]
        for span in self._spans:
            span.segment.computed += span.new
        return dict(zip((span.segment for span in self._replies), logits.float().cpu(), strict=False))

    def attend(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        """Takes (heads, tokens, width) and gives (tokens, heads, width). Called once for each layer."""
        query = query.unflatten(0, (len(key), -1))  # by the key head that they share
        mixed = value.new_empty(*query.shape[:-1], value.shape[-1])
        for span in self._spans:
            if span.new:
                span.segment.write(self._slot, key[:, span.rows].to(self._storage))
                span.segment.write(self._slot + 1, value[:, span.rows].to(self._storage))
                if not span.segment.growing:
                    mixed[:, :, span.rows] = self._attend_prompt(span, query[:, :, span.rows])
        if self._replies:
            mixed[:, :, self._reply_rows] = self._attend_replies(query[:, :, self._reply_rows])
        self._slot += 2
        return mixed.flatten(0, 1).transpose(0, 1)

    def _attend_prompt(self, span: _Span, query: Tensor) -> Tensor:
        """Copies the prefix into one piece, which costs far less than holding every token's scores."""
        lineage = list(span.segment.lineage())[::-1]
        length = span.segment.start + span.segment.computed + span.new

        def joined(slot: int) -> Tensor:
            pieces = [segment.tensors[slot][:, : len(segment.tokens)] for segment in lineage]
            return torch.cat(pieces, 1)[:, None, :length].to(query.dtype).expand(-1, query.shape[1], -1, -1)

        visible = query.new_ones(span.new, length, dtype=torch.bool).tril_(length - span.new)
        return scaled_dot_product_attention(
            query, joined(self._slot), joined(self._slot + 1), visible, scale=1
        )

    def _attend_replies(self, query: Tensor) -> Tensor:
        heads, group, count, _ = query.shape
        query = query.transpose(1, 2).flatten(1, 2)
        longest = max(span.segment.end for span in self._replies)
        scores = query.new_full((heads, count * group, longest), -torch.inf)
        parts = []
        for span in self._spans:
            if span.stop_reply > span.first_reply:
                segment = span.segment
                rows = slice(span.first_reply * group, span.stop_reply * group)
                columns = slice(segment.start, segment.end)
                keys, values = (one[:, : len(segment.tokens)] for one in segment.tensors[self._slot :][:2])
                scores[:, rows, columns] = torch.bmm(query[:, rows], keys.to(query.dtype).mT)
                parts.append((rows, columns, values))
        weights = scores.softmax(-1, dtype=torch.float32).to(query.dtype)
        mixed = query.new_zeros(heads, count * group, values.shape[-1], dtype=torch.float32)
        for rows, columns, values in parts:
            mixed[:, rows].add_(torch.bmm(weights[:, rows, columns], values.to(query.dtype)))
        return mixed.to(query.dtype).unflatten(1, (count, group)).transpose(1, 2)


def _attention(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    *_: Any,
    scaling: float,
    tree_step: Step,
    **__: Any,
) -> tuple[Tensor, None]:
    return tree_step.attend(query[0] * scaling, key[0], value[0])[None], None


AttentionInterface.register(IMPLEMENTATION, _attention)
