"""An evaluator in a few words: its kind, its scale and the settings that matter most."""

from evalset._features.evaluators.settings import settings_of
from evalset._model.evaluators import Evaluator


def evaluator_summary(evaluator: Evaluator) -> list[str]:
    if (kind := evaluator.kind) is None:
        return ["Custom code" if evaluator.is_custom else "Unknown type", evaluator.path.name]
    settings = settings_of(evaluator, kind)
    facts = [] if evaluator.name == kind.title else [kind.title]
    facts += ["custom code"] if evaluator.is_custom else []
    facts.append(kind.traits.score_label)
    if (target := settings.get("targetOutputKey", "*")) != "*":
        facts.append(f"of {', '.join(map(str, target)) if isinstance(target, list) else target}")
    if model := settings.get("model"):
        facts.append(str(model))
    switches = ("strict", "subset", "negated", "wholeAnswer")
    return facts + [key for key in switches if settings.get(key) is True]
