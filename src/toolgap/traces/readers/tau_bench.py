"""A trajectory of tau-bench, or the simulations of tau2-bench."""

from collections.abc import Iterator

from toolgap.core.episode import Episode
from toolgap.formats.bodies import Fields, as_fields, as_text
from toolgap.traces.messages import read_messages
from toolgap.traces.records import Record, error_of, first, objects
from toolgap.traces.transcripts import episode_of


def recognises(value: Fields) -> bool:
    return "traj" in value or "simulations" in value


def read(record: Record) -> Iterator[Episode]:
    log = record.value
    model = first(as_fields(log.get("info")).get("agent_info"), "llm") or log.get("model")
    for run in objects(log.get("simulations"), "simulations") if "simulations" in log else [log]:
        messages = objects(run.get("traj", run.get("messages")), "traj")
        # The simulated user has tools too, and their calls are not the agent's.
        own = [
            {**message, "tool_calls": None} if message.get("role") == "user" else message
            for message in messages
            if message.get("requestor") != "user"
        ]
        stopped = as_text(run.get("termination_reason"))
        yield episode_of(
            read_messages(own),
            name=as_text([run["task_id"], run.get("trial")]) if "task_id" in run else "",
            ending="turn_limit" if stopped == "max_steps" else None,
            error=error_of(first(run.get("info"), "error")) or (stopped if "error" in stopped else None),
            model=model,
        )
