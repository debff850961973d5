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


def run_records(spans: list[SourceItem], notes: Notes) -> list[SourceItem]:
    """Make a record of each trace's outermost span, which has the whole conversation."""
    outermost: dict[str, SourceItem] = {}
    for span in sorted(spans, key=lambda span: str(span.at("start_time").value)):
        if _attribute(span, "input.value") and not _attribute(span, "tool.name"):
            trace_id = str(span.at("context", "trace_id").value)
            outermost.setdefault(trace_id, span)
    if not outermost:
        raise spans[0].error(_NO_RUN)
    warning = "the cases expect what the agent did in this trace; check that it is right"
    notes.add(spans[0].place, warning)
    records = []
    for span in outermost.values():
        run = {"input": _attribute(span, "input.value"), "output": _attribute(span, "output.value")}
        records.append(SourceItem(run, span.find_line()))
    return records


def _attribute(span: SourceItem, name: str) -> Json:
    return parse_if_json(get_at(span.value, ("attributes", name)))
