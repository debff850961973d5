"""An evaluator in a few words: its kind, its scale and the settings that matter most."""

from evalset._features.evaluators.settings import settings_of
from evalset._model.evaluators import Evaluator

_SWITCHES = ("strict", "subset", "negated", "wholeAnswer")


def evaluator_summary(evaluator: Evaluator) -> list[str]:
    kind = evaluator.kind
    if kind is None:
        return ["Custom code" if evaluator.is_custom else "Unknown type", evaluator.path.name]
    parts = []
    if evaluator.name != kind.title:
        parts.append(kind.title)
    if evaluator.is_custom:
        parts.append("custom code")
    parts.append(kind.traits.score_label)

    settings = settings_of(evaluator, kind)
    target = settings.get("targetOutputKey", "*")
    if isinstance(target, list):
        parts.append(f"of {', '.join(map(str, target))}")
    elif target != "*":
        parts.append(f"of {target}")
    if settings.get("model"):
        parts.append(str(settings["model"]))
    return parts + [switch for switch in _SWITCHES if settings.get(switch) is True]
