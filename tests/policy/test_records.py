import msgspec
import pydantic
import pytest

from toolgap import Guard, Policy

POLICY = """
version: 1
rules:
  - {id: no-escrow, tool: pay, when: {args.order.from: {equals: escrow}}}
"""


class Aliased(pydantic.BaseModel):
    source: str = pydantic.Field(alias="from")


class Choices(pydantic.BaseModel):
    source: str = pydantic.Field(validation_alias=pydantic.AliasChoices("from", "payer"))


class Renamed(msgspec.Struct, rename={"source": "from"}):
    source: str


@pytest.mark.parametrize("make", [lambda s: Aliased(**{"from": s}), lambda s: Choices(payer=s), Renamed])
def test_a_rule_sees_a_nested_field_by_the_name_that_the_model_uses(make):
    conversation = Guard(Policy.parse(POLICY)).conversation()
    assert conversation.check("pay", {"order": make("escrow")}).outcome == "forbidden"
    assert conversation.check("pay", {"order": make("savings")}).allowed
