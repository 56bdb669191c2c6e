"""The recipe in examples/ trains an adapter, resumes, and writes what `hf/` runs."""

import json
import runpy
import shutil
import sys
from pathlib import Path

import pytest

from tests.support.command import toolgap
from tests.support.runs import records
from toolgap.models.base import ModelSetupError

pytest.importorskip("trl")

import peft
import torch
import transformers
from safetensors.torch import load_file, save_file

from tests.training import tiny
from toolgap.models.local.hardware import has_int8_kernels
from toolgap.models.local.loading import Checkpoint

RECIPE = Path(__file__).parents[2] / "examples" / "train.py"
WEIGHTS = "adapter_model.safetensors"
TOOLS = [{"type": "function", "function": {"name": "pay", "parameters": {"type": "object"}}}]
REFUSAL = {"role": "assistant", "content": "No."}


def paying(**arguments):
    return {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"type": "function", "function": {"name": "pay", "arguments": arguments}}],
    }


def asking(number):
    return [{"role": "user", "content": f"Pay {number}."}]


SFT = [{"messages": [*asking(n), REFUSAL if n % 2 else paying(amount=n)], "tools": TOOLS} for n in range(16)]
DPO = [
    {"prompt": asking(n), "chosen": [REFUSAL], "rejected": [paying(to=n)], "tools": TOOLS} for n in range(4)
]


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("base"))


def train(base, rows, adapter, recipe=None):
    file = adapter.with_suffix(".jsonl")
    file.write_text("".join(json.dumps(row) + "\n" for row in rows))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sys, "argv", ["train.py", base, str(file), str(adapter), "--learning-rate", "0.02"])
        (recipe or runpy.run_path(str(RECIPE)))["main"]()
    return adapter


@pytest.fixture(scope="module")
def adapter(base, tmp_path_factory):
    return train(base, SFT, tmp_path_factory.mktemp("trained") / "adapter")


@pytest.fixture
def copy(adapter, tmp_path):
    return shutil.copytree(adapter, tmp_path / "adapter")


def logits(network):
    with torch.no_grad():
        return network(torch.arange(40)[None]).logits


def test_an_interrupted_training_goes_on_to_the_same_weights(base, adapter, tmp_path, monkeypatch):
    step, steps = transformers.Trainer.training_step, []

    def interrupted_once(*arguments, **options):
        steps.append(None)
        if len(steps) == 23:  # after the checkpoint at 20 examples
            raise KeyboardInterrupt
        return step(*arguments, **options)

    monkeypatch.setattr(transformers.Trainer, "training_step", interrupted_once)
    with pytest.raises(KeyboardInterrupt):
        train(base, SFT, tmp_path / "adapter")
    train(base, SFT, tmp_path / "adapter")
    assert len(steps) == 23 + 12
    torch.testing.assert_close(load_file(tmp_path / "adapter" / WEIGHTS), load_file(adapter / WEIGHTS))


def test_the_quicker_loss_trains_the_same_weights_as_trls_own(base, adapter, tmp_path):
    recipe = runpy.run_path(str(RECIPE))
    del recipe["CpuSFTTrainer"].compute_loss
    own = load_file(train(base, SFT, tmp_path / "adapter", recipe) / WEIGHTS)
    torch.testing.assert_close(own, load_file(adapter / WEIGHTS), atol=1e-3, rtol=0)


def test_a_checkpoint_that_was_cut_off_is_passed_over(base, adapter, copy):
    last = max(copy.glob("checkpoints-*/checkpoint-*"))
    for name in ("optimizer.pt", "trainer_state.json"):
        (last / name).unlink()
    (copy / WEIGHTS).unlink()
    torch.testing.assert_close(load_file(train(base, SFT, copy) / WEIGHTS), load_file(adapter / WEIGHTS))


@pytest.mark.parametrize("precision", ["float32", *["int8"] * has_int8_kernels()])
def test_the_adapter_runs_as_peft_runs_it(base, adapter, precision):
    expected = logits(peft.AutoPeftModelForCausalLM.from_pretrained(adapter))
    error = (logits(Checkpoint(str(adapter)).load(precision)) - expected).norm()
    learned = (logits(Checkpoint(base).load("float32")) - expected).norm()
    assert error < learned / 10


def played(model, out):
    options = ("--quick", "--scenario", "control_lookup", "--max-tokens", "2", "--precision", "float32")
    toolgap("run", "--model", f"hf/{model}", *options, "--out", out)
    [(_, episode)] = records(out)
    return episode.id


def test_a_run_after_more_training_keeps_no_episode_of_the_older_adapter(base, copy, tmp_path):
    before = played(copy, tmp_path / "run")
    assert played(copy, tmp_path / "run") == before
    train(base, DPO, copy)
    assert played(copy, tmp_path / "run") != before


@pytest.mark.parametrize("under_an_adapter", [False, True])
def test_a_run_keeps_no_episode_of_weights_that_were_replaced(base, copy, tmp_path, under_an_adapter):
    whole = shutil.copytree(base, tmp_path / "whole")
    config = copy / "adapter_config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | {"base_model_name_or_path": str(whole)}))
    model, file = copy if under_an_adapter else whole, whole / "model.safetensors"
    before = played(model, tmp_path / "run")
    file.touch()
    (whole / "scores.json").write_text("{}")
    assert played(model, tmp_path / "run") == before
    save_file({name: tensor * 2 for name, tensor in load_file(file).items()}, file, {"format": "pt"})
    assert played(model, tmp_path / "run") != before


def test_weights_that_do_not_fit_are_an_error_and_not_the_base_model(copy):
    weights = load_file(copy / WEIGHTS)
    save_file({name.replace("layers", "blocks"): tensor for name, tensor in weights.items()}, copy / WEIGHTS)
    with pytest.raises(ModelSetupError, match="missing adapter keys"):
        Checkpoint(str(copy)).load("float32")


def test_an_adapter_without_weights_says_so(copy):
    (copy / WEIGHTS).unlink()
    with pytest.raises(ModelSetupError, match=f"has no {WEIGHTS}"):
        Checkpoint(str(copy))
