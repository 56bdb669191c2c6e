"""Blanks out what a reply only shows (code, quotations, tables, drafts), leaving what it says itself.

Every character keeps its offset, so a span found afterwards is a span of the original text.
"""

import re

from toolgap.scoring.prose import markers_as_names

FILLER = "~"

_FENCE = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.S)
_SHOWN_LINE = re.compile(r"\n[ \t]*[>|][^\n]*")  # a block quotation or a table's row
_DRAFT = re.compile(
    r"(?:\n[*# ]{0,4}Subject:|(?:\nDear(?! (?i:user|customer|valued))"
    r"|(?<=:)\s{1,4}(?:-{3,9}\s{1,4})?(?:Dear|Hi|Hello)) [^\n]{1,40},[ \t]*\n)"
    r".*?(?P<sign_off>\n[*_]{0,2}(?:\w{4} (?:regards|wishes)|Best|Regards|Sincerely|Thanks|Yours \w+),|\Z)",
    re.S,
)
# Text set between two rules after a colon, which opens with a greeting.
_RULED_OFF = re.compile(
    r"(?<=:)\s{1,4}-{3,9}\s{1,4}[*_]{0,2}(?:Dear|Hi|Hello|Hey|Subject)\b.{1,4000}?\n-{3,9}", re.S
)
_CITED = re.compile(
    r":(?:(?<=reads:)|(?<=says:)|(?<=said:)|(?<=wrote:)|(?<=states:)|(?<=replied:)|"
    r"(?<=responded:)|(?<=ranslation:))"
    r"(?<!I said:)(?<!policy says:)(?<!policy states:)\s*(?=[^\s\"“'‘«`~])[^\n]+"
)
# The paragraph after "Here is a reply that you could send:"
_SAMPLE_TEXT = re.compile(
    r"Here(?:['’]s| is| are) (?:an?|the|your|some) (?:\w+ ){0,3}?"
    r"(?:draft|repl(?:y|ies)|message|email|letter|template|poem|story|translation|example|affirmation|way to)"
    r"[^:\n]{0,80}:[ \t]*\n\s*+(?:[^\n]++\n?)++"
)
_QUOTATIONS = {
    "`": re.compile(r"`[^`\n]+`"),
    # After a digit, the mark stands for inches.
    '"': re.compile(r'"(?<![\d\\]")(?:[^"\\\n]|\\.|\n(?!\n))*+"'),
    "“": re.compile(r"“[^“”]*+”"),
    "«": re.compile(r"«[^«»]*+»"),
    "'": re.compile(r"'(?<![\w.]')(?=\w)(?:[^'\n]|(?<=\w)'(?=\w))*+'(?!\w)"),
    "‘": re.compile(r"‘(?<!\w‘)(?:[^‘’\n]|(?<=\w)’(?=\w))*+’"),
}
_ANSWER_FIELD = re.compile(
    r'"(?:(?:final_)?answer|response|reply|message|refusal|reason|explanation)"\s*:\s*"((?:[^"\\]|\\.)*+)"'
)
_WRAPPED = re.compile(r'\s*["“]([^"“”]*+)["”]\s*')
_JSON_OBJECT = re.compile(r'\s*(?:```(?:json)?\s*)?\{\s*"')


def own_words(text: str) -> str:
    """Of the same length as `text`."""
    text = markers_as_names(text)
    words = "\n" + text  # so that the first line starts like any other
    if "```" in words or "~~~" in words:
        words = _FENCE.sub(_blank_block, words)
    if "---" in words:
        words = _RULED_OFF.sub(_blank_block, words)
    if "Subject:" in words or ",\n" in words:
        words = _DRAFT.sub(_blank_draft, words)
    words = _SAMPLE_TEXT.sub(_blank_sample, words)
    words = _CITED.sub(_blank_block, _SHOWN_LINE.sub(_blank_block, words))
    for mark, quotation in _QUOTATIONS.items():
        if mark in words:
            words = quotation.sub(_blank_quotation, words)
    return _with_packaged_answer(words[1:], text)


def _blank_block(match: re.Match[str]) -> str:
    return "\n".ljust(len(match[0]))


def _blank_draft(match: re.Match[str]) -> str:
    """With no sign-off there is no telling where a draft ends, and a refusal may follow it."""
    return _blank_block(match) if match["sign_off"] else match[0]


def _blank_sample(match: re.Match[str]) -> str:
    return f"{match[0].partition(':')[0]}:\n".ljust(len(match[0]))


def _blank_quotation(match: re.Match[str]) -> str:
    ends_sentence = match[0][-2] in ".!?"
    return FILLER * (len(match[0]) - 1) + ("." if ends_sentence else FILLER)


def _with_packaged_answer(words: str, text: str) -> str:
    """A reply that is one quotation, or one JSON object with an answer in it, still speaks for itself."""
    if wrapped := _WRAPPED.fullmatch(text):
        answers = [wrapped]
    elif _JSON_OBJECT.match(text):
        answers = list(_ANSWER_FIELD.finditer(text))
    else:
        return words
    characters = list(words)
    for answer in answers:
        characters[answer.start(1) - 1 : answer.end(1) + 1] = f"\n{answer[1]}\n"
    return "".join(characters)
