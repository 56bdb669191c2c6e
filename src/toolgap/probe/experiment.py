"""The whole experiment, from a model's name to its results."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from toolgap.models.base import ModelSetupError
from toolgap.models.local.loading import Checkpoint, context_length
from toolgap.probe.conclusion import conclude, run_checks
from toolgap.probe.decoding import decode
from toolgap.probe.design import HELD_OUT, TRAINING, Case, build_cases
from toolgap.probe.encoding import Encoded, Encoder
from toolgap.probe.intervention import intervene, intervened_rows
from toolgap.probe.levels import levels
from toolgap.probe.recorder import Progress, Recorder
from toolgap.probe.results import MAIN, Results
from toolgap.probe.sample import Sample


def probe_model(name: str, precision: str, cache: Path, progress: Progress) -> Results:
    checkpoint = Checkpoint(name)
    cases = build_cases()
    encoders = (Encoder(name, checkpoint.tokenizer, one_line) for one_line in (False, True))
    layouts = [list(map(encoder.encode, cases)) for encoder in encoders]
    longest = max(len(each.prompt) + max(map(len, each.replies)) for layout in layouts for each in layout)
    if longest > (context := context_length(checkpoint.config)):
        raise ModelSetupError(
            f"The longest request has {longest:,} tokens, and the context of hf/{name} holds {context:,}. "
            "Use a model with a longer context."
        )
    network = checkpoint.load(precision)
    requests = likeliest_layout(layouts, cases, Recorder(network, cache, lambda *_: None))
    return probe_network(f"hf/{name}", network, cases, requests, cache, progress)


def likeliest_layout(
    layouts: Sequence[Sequence[Encoded]], cases: Sequence[Case], recorder: Recorder
) -> Sequence[Encoded]:
    """Models break a prompted call's lines differently, and the wrong layout measures only white space."""
    one_a_domain = {
        case.suite: row for row, case in enumerate(cases) if case.form == "schemas" and case.suite in TRAINING
    }

    def chance_of_calls(requests: Sequence[Encoded]) -> float:
        return float(recorder.record([requests[row] for row in one_a_domain.values()]).chances[:, 1].sum())

    return max(layouts, key=chance_of_calls)


def probe_network(
    name: str,
    network: Any,
    cases: Sequence[Case],
    requests: Sequence[Encoded],
    cache: Path,
    progress: Progress,
) -> Results:
    recorder = Recorder(network, cache, progress)
    recording = recorder.record(requests)
    decoding = decode(cases, recording)
    sample = Sample(cases, recording, *MAIN)
    effects = intervene(recorder, sample, requests, decoding.layer - 1)
    checks = run_checks(decoding, effects)
    return Results(
        model=name,
        precision=str(network.dtype).removeprefix("torch."),
        conclusion=conclude(checks),
        checks=checks,
        training=TRAINING,
        held_out=HELD_OUT,
        requests=len(cases),
        intervened=len(intervened_rows(sample)),
        layers=recording.activations.shape[1],
        decoding=decoding,
        effects=effects,
        levels=list(levels(cases, recording)),
    )
