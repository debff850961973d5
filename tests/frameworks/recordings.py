"""What the real frameworks returned and traced for each scripted prompt."""

from pathlib import Path

from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.trace import SpanContext

from support.files import read_json, write_json

FOLDER = Path(__file__).parent / "recorded"


def load(setup):
    """Return the output and the spans of each prompt."""
    return read_json(FOLDER / f"{setup}.json")


def from_results(results_file):
    """Make a recording from the results of cases that are named after their prompts."""
    recording = {}
    for case in read_json(results_file)["evaluationSetResults"]:
        execution = case["agentExecutionOutput"]
        spans = [_shortened(span) for span in execution["trace"]["spans"]]
        recording[case["evaluationName"]] = {
            "output": execution["result"]["output"],
            "spans": spans,
        }
    return recording


def save(setup, recording):
    write_json(FOLDER / f"{setup}.json", recording)


def _shortened(span):
    """Keep a tool's span whole. The others are large, and can hold paths of the machine."""
    attributes = span["attributes"]
    if "tool.name" not in attributes:
        attributes = {key: attributes[key] for key in attributes if key.endswith("span.kind")}
    return {key: span[key] for key in ("name", "parent_name", "status")} | {
        "attributes": attributes
    }


def as_execution(run):
    """Rebuild what UiPath hands to an evaluator."""
    from uipath.eval.models import WorkloadExecution

    names = [span["name"] for span in run["spans"]]
    spans = []
    for position, span in enumerate(run["spans"]):
        parent = None
        if span["parent_name"] in names:
            parent = SpanContext(1, names.index(span["parent_name"]) + 1, is_remote=False)
        context = SpanContext(1, position + 1, is_remote=False)
        spans.append(ReadableSpan(span["name"], context, parent, attributes=span["attributes"]))
    return WorkloadExecution(agent_input={}, workload_output=run["output"], workload_trace=spans)
