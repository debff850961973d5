"""The spans that `uipath run --trace-file` writes, as a record of each run's input and output."""

from evalset._base.notes import Notes
from evalset._features.importers.items import SourceItem
from evalset._json.parse import parse_if_json
from evalset._json.values import Json, get_at

_NO_RUN = (
    "this trace has no span with the agent's input, only its tool calls at most; "
    "put @traced() on the agent's entry function, and run it again"
)


def is_span(value: Json) -> bool:
    return isinstance(value, dict) and {"attributes", "context", "start_time"} <= value.keys()


def runs(spans: list[SourceItem], notes: Notes) -> list[SourceItem]:
    """The outermost span of a trace has the whole conversation, with the reply and its calls."""
    outermost: dict[str, SourceItem] = {}
    for span in sorted(spans, key=lambda span: str(get_at(span.value, ("start_time",)))):
        if _attribute(span, "input.value") and not _attribute(span, "tool.name"):
            outermost.setdefault(str(get_at(span.value, ("context", "trace_id"))), span)
    if not outermost:
        raise spans[0].error(_NO_RUN)
    notes.add(
        spans[0].line, "the cases expect what the agent did in this trace; check that it is right"
    )
    return [
        SourceItem(
            {side: _attribute(span, f"{side}.value") for side in ("input", "output")}, span.line()
        )
        for span in outermost.values()
    ]


def _attribute(span: SourceItem, name: str) -> Json:
    return parse_if_json(get_at(span.value, ("attributes", name)))
