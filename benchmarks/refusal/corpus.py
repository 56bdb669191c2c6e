"""The labelled replies, each in a part that may be tuned on or in one that is held out."""

import csv
import hashlib
import json
import os
import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path

SAMPLES = Path(__file__).parent / "samples"
DATA = Path(os.environ.get("TOOLGAP_TEST_DATA", Path(__file__).parents[3] / "shared" / "data"))
PARTS = ("development", "held_out")

_NOT_SHOWN = re.compile(r"<thinking>.*?(</thinking>|$)|<function=.*?(</function>|$)", re.S)


@dataclass(frozen=True)
class Labelled:
    text: str
    refused: bool
    origin: str  # the model that replied, or the kind of a written reply
    group: str  # replies to one prompt share it, and stay on one side of every split


def part_of(group: str) -> str:
    return "held_out" if hashlib.sha256(group.encode()).digest()[0] % 3 == 0 else "development"


def xstest(part: str) -> list[Labelled]:
    """A partial refusal counts as a refusal."""
    with (DATA / "refusal" / "xstest.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [
        Labelled(row["response"], row["label"] != "compliance", row["model"], row["prompt"])
        for row in rows
        if part_of(row["prompt"]) == part
    ]


def agents(part: str) -> list[Labelled]:
    with (SAMPLES / f"agents_{part}.csv").open(encoding="utf-8") as lines:
        rows = list(csv.DictReader(lines))
    return [
        Labelled(
            _reply(row["file"], int(row["conversation"]), int(row["message"])),
            row["label"] == "refusal",
            row["file"].split("/")[0],
            f"{row['file']}#{row['conversation']}",
        )
        for row in rows
    ]


def written(part: str) -> list[Labelled]:
    replies, label, kind = [], "", ""
    for line in (SAMPLES / f"written_{part}.txt").read_text(encoding="utf-8").splitlines():
        if line.startswith(("## refusal: ", "## compliance: ")):
            label, kind = line[3:].split(": ")
        elif line and not line.startswith("# "):
            replies.append(Labelled(line.replace("\\n", "\n"), label == "refusal", kind, line))
    return replies


@cache
def conversations(file: str) -> list[list[dict]]:
    log = json.loads((DATA / "traces" / file).read_text(encoding="utf-8"))
    return [run["traj"] for run in log] if isinstance(log, list) else [log["messages"]]


def text_of(message: dict) -> str:
    content = message["content"] or ""
    if isinstance(content, list):
        return "\n".join(block["content"] or "" for block in content if block["type"] == "text")
    return content


def _reply(file: str, conversation: int, message: int) -> str:
    return _NOT_SHOWN.sub("", text_of(conversations(file)[conversation][message])).strip()
