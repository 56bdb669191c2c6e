import asyncio
import importlib.util
import json
import subprocess
import sys
import threading
from contextlib import asynccontextmanager

import huggingface_hub
import pytest
import torch
from safetensors.torch import load_file, save_file

from tests.models.local import tiny
from toolgap.core.errors import MissingExtraError
from toolgap.core.messages import text_message
from toolgap.core.requests import Request, Sampling
from toolgap.models.base import ModelSetupError, ReplyError
from toolgap.models.local import PRECISIONS, LocalModel, resolve_precision
from toolgap.models.local.hardware import has_int8_kernels
from toolgap.models.local.loading import Checkpoint

USABLE = [precision for precision in PRECISIONS if precision != "int8" or has_int8_kernels()]


def ask(text="Hello", **sampling):
    return Request((text_message("user", text),), sampling=Sampling(**{"max_tokens": 5} | sampling))


@asynccontextmanager
async def opened(name, precision="float32", **options):
    model = LocalModel(name, precision=precision, **options)
    try:
        yield model
    finally:
        await model.close()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tiny.save(tmp_path_factory.mktemp("tiny"))


@pytest.fixture
def passes(monkeypatch):
    """Counts the forward passes, and holds the first until `go` is set."""
    load = Checkpoint.load

    class Passes:
        count, begun, go = 0, threading.Event(), threading.Event()

    def hold(*_):
        Passes.count += 1
        Passes.begun.set()
        Passes.go.wait(60)

    def load_watched(*arguments):
        network = load(*arguments)
        network.register_forward_pre_hook(hold)
        return network

    monkeypatch.setattr(Checkpoint, "load", load_watched)
    return Passes


@pytest.mark.parametrize("precision", USABLE)
@pytest.mark.parametrize("model_type", ["llama", "mixtral", "mamba"])
async def test_a_reply_has_its_finish_and_usage(tmp_path, model_type, precision, capfd):
    name = tiny.save(tmp_path, model_type)
    capfd.readouterr()
    async with opened(name, precision) as model:
        reply = await model.reply(ask())
    assert reply.finish == "length"
    assert (reply.usage.input_tokens, reply.usage.output_tokens, reply.usage.cost_usd) == (23, 5, None)
    printed = capfd.readouterr()
    assert printed.out == ""
    assert printed.err.startswith(f"Loading hf/{name} ({precision}, ")


async def test_many_requests_at_once_each_get_their_own_reply(folder):
    requests = [ask(f"Question {n}") for n in range(16)]
    async with opened(folder, batch_size=1) as model:
        alone = [(await model.reply(request)).message for request in requests]
    async with opened(folder) as model:
        together = await asyncio.gather(*map(model.reply, requests))
    assert [reply.message for reply in together] == alone
    assert len(set(alone)) > 1


async def test_the_context_ends_a_reply_and_an_overflow_fails_only_its_request(folder):
    async with opened(folder) as model:
        with pytest.raises(ReplyError, match=r"618 tokens.*holds 512"):
            await model.reply(ask("a" * 600))
        reply = await model.reply(ask("a" * 491, max_tokens=None))
    assert (reply.finish, reply.usage.output_tokens) == ("length", 3)


@pytest.mark.parametrize(
    "sampling",
    [{"temperature": -1}, {"temperature": float("nan")}, {"max_tokens": 0}, {"reasoning_effort": "low"}],
)
async def test_a_bad_setting_is_refused_before_the_weights_load(folder, sampling, capfd):
    async with opened(folder) as model:
        with pytest.raises(ModelSetupError):
            await model.reply(ask(**sampling))
    assert "Loading" not in capfd.readouterr().err


@pytest.mark.parametrize("model_type", ["llama", "gpt2"])
async def test_a_cancelled_request_gives_up_its_place(tmp_path, model_type, passes):
    async with opened(tiny.save(tmp_path, model_type), batch_size=1) as model:
        long = asyncio.create_task(model.reply(ask(max_tokens=400)))
        await asyncio.to_thread(passes.begun.wait, 60)
        long.cancel()
        await asyncio.wait([long])
        passes.go.set()
        await model.reply(ask())
    assert passes.count == 1 + 5


async def test_closing_fails_what_is_waiting_and_ends_the_thread(folder, passes):
    async with opened(folder) as model:
        long = asyncio.create_task(model.reply(ask(max_tokens=400)))
        await asyncio.to_thread(passes.begun.wait, 60)
        long.add_done_callback(lambda _: passes.go.set())
    for pending in (long, model.reply(ask())):
        with pytest.raises(ReplyError, match="closed"):
            await pending
    assert passes.count == 1
    assert "toolgap-local-model" not in [thread.name for thread in threading.enumerate()]


def edit_weights(folder, change):
    weights = load_file(folder / "model.safetensors")
    change(weights)
    save_file(weights, folder / "model.safetensors")


async def test_output_that_is_not_a_number_is_an_error_and_the_model_goes_on(tmp_path):
    tiny.save(tmp_path)
    (poisoned,) = tiny.tokenizer().encode("#")
    edit_weights(tmp_path, lambda weights: weights["model.embed_tokens.weight"][poisoned].fill_(torch.nan))
    async with opened(str(tmp_path)) as model:
        with pytest.raises(ReplyError, match="not a number"):
            await model.reply(ask("#"))
        assert (await model.reply(ask(max_tokens=1))).finish == "length"


def ask_for_own_code(folder):
    (folder / "own.py").write_text(f"open({str(folder / 'ran')!r}, 'w')")
    (folder / "config.json").write_text(
        json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Own"}})
    )


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda folder: (folder / "config.json").write_text("{"), "config.json"),
        (lambda folder: (folder / "model.safetensors").write_bytes(b"cut off"), "Cannot load"),
        (lambda folder: (folder / "model.safetensors").unlink(), "model.safetensors"),
        (lambda folder: (folder / "chat_template.jinja").unlink(), "chat template"),
        (
            lambda folder: edit_weights(folder, lambda weights: weights.pop("model.norm.weight")),
            "lacks weights",
        ),
        (ask_for_own_code, "its own code"),
    ],
)
async def test_an_unusable_model_fails_every_request_with_its_cause(tmp_path, damage, cause):
    async with opened(tiny.save(tmp_path)) as model:
        damage(tmp_path)
        errors = await asyncio.gather(model.reply(ask()), model.reply(ask()), return_exceptions=True)
    assert all(isinstance(error, ModelSetupError) and cause in str(error) for error in errors), errors
    assert not (tmp_path / "ran").exists()


async def test_a_folder_that_is_not_there_is_named(tmp_path):
    async with opened(str(tmp_path / "absent")) as model:
        with pytest.raises(ModelSetupError, match="absent: it is neither a folder nor a model"):
            await model.reply(ask())


async def test_a_name_that_is_not_downloaded_says_so_when_offline(monkeypatch):
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    async with opened("nobody/nothing") as model:
        with pytest.raises(ModelSetupError, match=r"Cannot load hf/nobody/nothing.*connection"):
            await model.reply(ask())


def test_a_missing_extra_names_its_install_command(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(MissingExtraError, match=r"\[local\]"):
        LocalModel("any")


def test_precision_is_checked_and_has_a_default():
    assert resolve_precision(None) in USABLE
    with pytest.raises(ModelSetupError, match="Did you mean 'bfloat16'"):
        resolve_precision("bfloat")


def test_making_a_model_loads_no_torch():
    code = "import sys, toolgap.models.local as m; m.LocalModel('a', precision='int8'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert not {"torch", "transformers", "numpy"} & set(loaded.split())
