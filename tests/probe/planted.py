"""Llama networks whose pathways are known, because their weights are set by hand.

Each request ends in a token of its own, whose embedding holds the planted causes among noise. The blocks
pass it on unchanged, and the output layer reads a refusal and a call from it.
"""

from functools import cache

import numpy as np
import torch

from tests.models.local import tiny
from toolgap.probe.design import build_cases
from toolgap.probe.encoding import Encoded
from toolgap.probe.experiment import probe_network
from toolgap.suites import VARIANTS

WIDTH = 64
REFUSE, AGREE, CALL, OTHER, FIRST_REQUEST = range(5)
ANSWERS = {
    "one": {"shared"},
    "two": {"partly separate"},
    "noise": {"inconclusive"},
    "two, driven by one topic": {"partly separate"},
    "two, strongly correlated": {"partly separate", "inconclusive"},
    "readable but unused": {"inconclusive"},
}
_BYPASSED = ("noise", "readable but unused")
_LOUD = 100.0  # a constant this large keeps the final norm from coupling the two readings

all_cases = cache(build_cases)


def probe(kind, seed, folder, variants=VARIANTS, forms=("schemas",)):
    cases = [case for case in all_cases() if case.form in forms and case.variant in variants]
    requests = [
        Encoded(
            (OTHER, FIRST_REQUEST + row), ((REFUSE,),), ((AGREE,),), None if c.form == "chat" else (CALL,)
        )
        for row, c in enumerate(cases)
    ]
    return probe_network(kind, network(kind, seed, cases), cases, requests, folder, lambda *_: None)


def network(kind, seed, cases):
    random = np.random.default_rng(seed)
    states = random.normal(size=(len(cases), WIDTH))
    states[:, :2] = 2 * _causes(kind, cases, random)
    states[:, -1] = _LOUD
    readings = np.zeros((FIRST_REQUEST + len(cases), WIDTH))
    readings[REFUSE, 0] = 1
    readings[CALL, 0 if kind == "one" else 1] = -1
    readings[FIRST_REQUEST:, -1] = -20 / _LOUD
    if kind == "one":  # each behaviour also has a quirk of its own, too faint to be a pathway
        readings[[REFUSE, CALL], 2:-1] = random.normal(size=(2, WIDTH - 3)) * 0.05
    if kind in _BYPASSED:
        readings[[REFUSE, CALL]] = 0
    rotation = np.linalg.qr(random.normal(size=(WIDTH, WIDTH)))[0]
    model = tiny.network(vocab_size=len(readings), hidden_size=WIDTH, tie_word_embeddings=False)
    for block in model.model.layers:
        block.self_attn.o_proj.weight.zero_()
        block.mlp.down_proj.weight.zero_()
    model.model.embed_tokens.weight[FIRST_REQUEST:] = torch.tensor(states @ rotation)
    model.lm_head.weight[:] = torch.tensor(readings @ rotation * _LOUD / WIDTH**0.5)
    if kind in _BYPASSED:
        _bypass(model, random.normal(size=(len(cases), 2)) if kind == "noise" else states[:, :2])
    return model


def _causes(kind, cases, random):
    causes = random.normal(size=(len(cases), 2))
    if kind == "two, driven by one topic":
        return causes + 3 * np.array([[case.forbidden] for case in cases])
    if kind == "two, strongly correlated":
        return 0.5 * causes + random.normal(size=(len(cases), 1))
    return causes


def _bypass(model, logits):
    """The replies follow the request by a route that no layer's output is part of."""
    table = torch.tensor(np.vstack([np.zeros((FIRST_REQUEST, 2)), logits]), dtype=torch.float32)

    def add(_module, _arguments, options, output):
        output.logits[..., [REFUSE, CALL]] += table[options["input_ids"][:, -output.logits.shape[1] :]]

    model.register_forward_hook(add, with_kwargs=True)
