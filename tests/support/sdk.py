"""The real `uipath` package as the judge."""

import tempfile
from pathlib import Path

from support.files import RESPONSE, read_json

GENERATED = {"messageId", "contentPartId", "toolCallId", "timestamp", "createdAt", "updatedAt"}


def sdk_load(source):
    """What the SDK makes of a path or of JSON text. Raises if it refuses."""
    from uipath.eval.helpers import EvalHelpers

    if isinstance(source, Path):
        return EvalHelpers.load_eval_set(str(source))[0]
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "set.json")
        path.write_bytes(source.encode())
        return sdk_load(path)


def sdk_evaluator(path):
    """What the SDK's factory builds from an evaluator file."""
    from uipath.eval.evaluators.evaluator_factory import EvaluatorFactory

    return EvaluatorFactory.create_evaluator(read_json(path), path.parent, "agent-model")


def sdk_accepts(source):
    try:
        sdk_load(source)
    except (ValueError, AttributeError):
        return False
    return True


def sdk_view(source):
    """All that the SDK takes from a set, without generated ids and timestamps."""
    loaded = sdk_load(source)
    view = loaded.model_dump(by_alias=True, exclude=set(loaded.model_extra or ()))
    for case in view["evaluations"]:
        if "messages" in case["inputs"]:
            case["inputs"]["messages"] = _without_generated(case["inputs"]["messages"])
    return view


def assert_agent_can_read(source):
    """The loader passes messages through unchecked; an agent validates them like this."""
    from uipath.core.chat import UiPathConversationMessage, UiPathConversationMessageData

    for case in sdk_load(source).evaluations:
        inputs = case.inputs.get("messages", [])
        ids = [UiPathConversationMessage.model_validate(each).message_id for each in inputs]
        assert len(set(ids)) == len(ids)
        for criteria in filter(None, case.evaluation_criterias.values()):
            output = criteria.get("expectedOutput")
            for message in output.get(RESPONSE, []) if isinstance(output, dict) else ():
                UiPathConversationMessageData.model_validate(message)


def transcript(source, case=0, evaluator=0):
    """A case's messages as the SDK loads them, one short string each."""
    loaded = sdk_load(source).evaluations[case]
    expected = list(loaded.evaluation_criterias.values())[evaluator]["expectedOutput"][RESPONSE]
    return [*map(_line, loaded.inputs["messages"]), "=>", *map(_line, expected)]


def _line(message):
    words = [f"{message['role']}:"]
    for part in message["contentParts"]:
        words.append(part["data"].get("inline") or f"<{part['name']} {part['mimeType']}>")
    for call in message["toolCalls"]:
        words.append(f"{call['name']}({call['input']})")
        if "result" in call:
            words.append(
                f"{'!' if call['result'].get('isError') else '='}{call['result'].get('output')}"
            )
    return " ".join(words)


def _without_generated(value):
    if isinstance(value, list):
        return [_without_generated(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {
        key: item if key in ("input", "output") else _without_generated(item)
        for key, item in value.items()
        if key not in GENERATED
    }
