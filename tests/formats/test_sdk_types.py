"""Requests, checked against the parameter types of the official SDKs."""

import json
from collections.abc import Iterable
from types import UnionType
from typing import Annotated, Any, Literal, NotRequired, Required, Union, get_args, get_origin, get_type_hints

import pytest
from anthropic.types.message_create_params import MessageCreateParamsNonStreaming
from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming
from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming
from typing_extensions import is_typeddict

from tests.formats.turns import TOOLS, answered
from tests.support.provider import CODECS
from tests.support.provider_replies import body_of
from toolgap.core.messages import Message, Reasoning, Text, ToolCall
from toolgap.core.requests import Reply, Request, Sampling

SHAPES = {
    "chat": CompletionCreateParamsNonStreaming,
    "responses": ResponseCreateParamsNonStreaming,
    "anthropic": MessageCreateParamsNonStreaming,
}


def fits(value, shape):
    """Stricter than pydantic, which checks an `Iterable` lazily and ignores unknown keys."""
    origin, arguments = get_origin(shape), get_args(shape)
    if origin in (Annotated, Required, NotRequired):
        return fits(value, arguments[0])
    if origin in (Union, UnionType):
        return any(fits(value, member) for member in arguments)
    if origin is Literal:
        return value in arguments
    if is_typeddict(shape):
        return isinstance(value, dict) and fits_fields(value, get_type_hints(shape, include_extras=True))
    if origin is dict:
        return isinstance(value, dict)
    if origin in (list, Iterable):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return shape in (Any, object) or type(value) is shape


def fits_fields(value, fields):
    required = {key for key, shape in fields.items() if get_origin(shape) is Required}
    return required <= value.keys() <= fields.keys() and all(fits(value[key], fields[key]) for key in value)


@pytest.mark.parametrize("model", ["claude-sonnet-4-5", "m"])
@pytest.mark.parametrize("wire_format", SHAPES)
def test_requests_have_the_types_that_the_sdks_declare(wire_format, model):
    codec = CODECS[wire_format]
    thought = () if wire_format == "chat" else (Reasoning("Hm."),)  # `reasoning_content` is not OpenAI's
    parts = (*thought, Text("Looking. <function=query>{</function>"), ToolCall("a", "query", "{}"))
    received = body_of(wire_format, Reply(Message("assistant", parts)), {"model": model, "input": []})
    temperature = None if wire_format == "anthropic" else 0.3  # only its older models take one
    request = Request(
        answered(codec.decode_reply(received).message), TOOLS, Sampling(temperature, "low", 4000)
    )
    body = json.loads(codec.encode_request(request, model))
    assert fits(body, SHAPES[wire_format])
    body["tools"][0]["misspelt"] = True
    assert not fits(body, SHAPES[wire_format])
