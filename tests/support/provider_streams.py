"""Turns a whole reply into the events that each provider would stream for it."""

import json


def events_of(wire_format, body, piece=7):
    """`piece` is the number of characters in a delta."""

    def cut(text):
        return [text[start : start + piece] for start in range(0, len(text), piece)]

    return list({"chat": _chat, "responses": _responses, "anthropic": _anthropic}[wire_format](body, cut))


def framed(event):
    if event == "[DONE]":
        return b"data: [DONE]\n\n"
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event, separators=(',', ':'), ensure_ascii=False)}\n\n".encode()


def _chat(body, cut):
    envelope = {"id": body["id"], "object": "chat.completion.chunk", "created": 0, "model": body["model"]}

    def chunk(choice, delta, finish=None):
        return {**envelope, "choices": [{"index": choice["index"], "delta": delta, "finish_reason": finish}]}

    for choice in body["choices"]:
        message = choice["message"]
        yield chunk(choice, {"role": "assistant"})
        for text in cut(message.get("content") or ""):
            yield chunk(choice, {"content": text})
        for index, call in enumerate(message.get("tool_calls", [])):
            opening = {**call, "index": index, "function": {**call["function"], "arguments": ""}}
            yield chunk(choice, {"tool_calls": [opening]})
            for text in cut(call["function"]["arguments"]):
                yield chunk(choice, {"tool_calls": [{"index": index, "function": {"arguments": text}}]})
        if legacy := message.get("function_call"):
            yield chunk(choice, {"function_call": {**legacy, "arguments": ""}})
            for text in cut(legacy["arguments"]):
                yield chunk(choice, {"function_call": {"arguments": text}})
        yield chunk(choice, {}, choice["finish_reason"])
    yield {**envelope, "choices": [], "usage": body["usage"]}
    yield "[DONE]"


def _responses(body, cut):
    events = [("created", {"response": {**body, "status": "in_progress", "output": []}})]
    for index, item in enumerate(body["output"]):
        events += [(kind, {"output_index": index, **fields}) for kind, fields in _item_events(item, cut)]
    events.append((body["status"], {"response": body}))
    for number, (kind, fields) in enumerate(events):
        yield {"type": f"response.{kind}", "sequence_number": number, **fields}


def _item_events(item, cut):
    place = {"item_id": item["id"]}
    if item["type"] == "message":
        (part,) = item["content"]
        place["content_index"] = 0
        yield "output_item.added", {"item": {**item, "content": []}}
        yield "content_part.added", {**place, "part": {**part, "text": ""}}
        for text in cut(part["text"]):
            yield "output_text.delta", {**place, "delta": text, "logprobs": []}
        yield "output_text.done", {**place, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**place, "part": part}
    elif key := {"function_call": "arguments", "custom_tool_call": "input"}.get(item["type"]):
        yield "output_item.added", {"item": {**item, key: ""}}
        for text in cut(item[key]):
            yield f"{item['type']}_{key}.delta", {**place, "delta": text}
        yield f"{item['type']}_{key}.done", {**place, key: item[key]}
    else:
        yield "output_item.added", {"item": item}
    yield "output_item.done", {"item": item}


def _anthropic(body, cut):
    yield {"type": "message_start", "message": {**body, "content": [], "stop_reason": None}}
    yield {"type": "ping"}
    for index, block in enumerate(body["content"]):
        if block["type"] == "text":
            opening, deltas = {"text": ""}, [{"type": "text_delta", "text": t} for t in cut(block["text"])]
        elif "input" in block:
            raw = block["input"] if isinstance(block["input"], str) else json.dumps(block["input"])
            opening, deltas = (
                {"input": {}},
                [{"type": "input_json_delta", "partial_json": t} for t in cut(raw)],
            )
        else:
            opening, deltas = {}, []
        yield {"type": "content_block_start", "index": index, "content_block": block | opening}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": body["stop_reason"]}, "usage": body["usage"]}
    yield {"type": "message_stop"}
