"""Cases that Same answer cannot pass on the agent's framework."""

from evalset._features.check.context import CheckedCase
from evalset._features.check.problem import Fix, Problem, Problems, declare_rules, quoted
from evalset._model.case_facts import expected_reply
from evalset._model.evaluators import Evaluator
from evalset._model.frameworks import Framework
from evalset._model.keys import RESPONSE_KEY
from evalset._project.evaluator_code import (
    code_file,
    has_first_reader,
    is_first_same_answer,
    needs_current_reader,
)


def same_answer_problems(checked: CheckedCase) -> Problems:
    context, view = checked.context, checked.view
    framework = context.project.framework if context.project else None
    if framework is None or not needs_current_reader(framework):
        return
    if view is None or not view.expected:
        return
    yield from context.output.read_source()
    if not context.output.lacks(RESPONSE_KEY) or context.output.lacks_reply:
        return  # The agent does not reply in its framework's way.
    for id in checked.running_ids():
        evaluator = context.evaluators.get(id)
        if evaluator and evaluator.is_same_answer:
            yield from _outdated_code(checked, evaluator, framework)
            yield from _several_texts(checked, evaluator, framework)


def _outdated_code(checked: CheckedCase, evaluator: Evaluator, framework: Framework) -> Problems:
    assert checked.view is not None
    file = code_file(evaluator, checked.context.workspace.run_folder())
    if file is None or not has_first_reader(file):
        return
    message = (
        f"{quoted(evaluator.name)} gives 0 to every reply, because its code in {file.name} is "
        f"from an older evalset, which cannot read {framework.title}"
    )
    if is_first_same_answer(file):
        fix = Fix(f"update {file.name}", edits=(), outdated_code=file)
        advice = "evalset check --fix updates it"
    else:
        fix = None
        advice = (
            'it has your changes, so it stays; choose "Score this agent offline" in the '
            "Evaluators tab to get a new one, and detach this one"
        )
    yield Problem("outdated-evaluator", checked.view.response.path, f"{message}; {advice}", fix)


def _several_texts(checked: CheckedCase, evaluator: Evaluator, framework: Framework) -> Problems:
    """Report several texts after the last call. Same answer skips those before it."""
    assert checked.view is not None
    reply = expected_reply(checked.view)
    count = len(reply.closing_texts) if reply else 0
    if count > 1:
        message = (
            f"{quoted(evaluator.name)} cannot match the agent's output: {framework.title} "
            f"returns one text for a turn, and the case ends with {count}; join them"
        )
        yield Problem("evaluator-mismatch", checked.view.expected[-1].path, message)


declare_rules(warnings="outdated-evaluator")
CHECKS = (same_answer_problems,)
