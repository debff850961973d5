"""Adapting cases to another set, which may have a different format and evaluators."""

from evalset._document.agent_form import reply_losses, with_input_form, with_reply_in_field
from evalset._document.case_names import UniqueNames
from evalset._document.document import Document
from evalset._document.line_finder import LineFinder
from evalset._document.state import DocumentCase
from evalset._formats.blank import wanted_criteria
from evalset._formats.conversion import convert_case
from evalset._formats.rewrite import Converted
from evalset._formats.validation import case_problems
from evalset._json.values import Json, JsonObject, is_blank
from evalset._model.case_facts import write_facts
from evalset._model.case_view import read_case, try_read_case
from evalset._model.criteria import CaseCriteria, holds_facts
from evalset._model.equivalence import equal
from evalset._model.evaluators import SetContext
from evalset._model.expectations import CASE_ITSELF, stored_copies
from evalset._model.fact_derivation import derive_facts
from evalset._model.format_traits import SET_TRAITS
from evalset._model.keys import BEHAVIOR, LEGACY_CRITERIA, OUTPUT, actual_key, get_field, snake_case
from evalset._model.messages import Remark, UnreadableError
from evalset._model.stamps import new_id
from evalset._model.tool_criteria import derive, derived_key


class CaseAdapter:
    """Adapts cases to a set, with unique ids and names. It changes no document."""

    def __init__(self, target: Document) -> None:
        self.names = UniqueNames(case.name for case in target.cases)
        self._format = target.format
        self._context = target.context
        self._knows_agent = target.workspace.agent() is not None
        self._ids = {case.id.lower() for case in target.cases}

    def fit(self, source: Document, case: DocumentCase) -> Converted:
        """Return the value to insert, and its losses with their paths in the original case.

        Raises `EvalSetError` for an invalid case, since the SDK would then refuse the whole set.
        """
        value = case.node.peek()
        problems = case_problems(value, source.format)
        if not problems:
            try:
                return self._fitted(source, value)
            except UnreadableError as error:
                problems = [Remark((), str(error))]
        line = LineFinder(source.state).line(case.key, problems[0].path)
        raise source.error(f'case "{case.label}": {problems[0].message}', line)

    def _fitted(self, source: Document, value: JsonObject) -> Converted:
        target, origin = self._context, source.context
        if not value["id"] or value["id"].lower() in self._ids:
            value = value | {"id": new_id()}
        losses: list[Remark] = []
        lacked_criteria = not SET_TRAITS[source.format].has_criteria
        if source.format != self._format:
            # Convert only for the evaluators that the case or the target uses. A legacy case gets
            # none, so its output stays on the case until `_map_criteria` copies it to them.
            relevant: set[str] = set()
            if not lacked_criteria:
                relevant = {*CaseCriteria(value).entries, *target.evaluator_ids}
            kept_ids = [evaluator for evaluator in origin.evaluator_ids if evaluator in relevant]
            origin = origin._replace(evaluator_ids=kept_ids)
            value, losses = convert_case(read_case(value, source.format), self._format, origin)
        if SET_TRAITS[self._format].has_criteria:
            if lacked_criteria:
                value.setdefault(OUTPUT, {})
            value, criteria_losses = _map_criteria(value, origin, target, lacked_criteria)
            losses += criteria_losses
        value, form_losses = self._in_agents_form(value, origin)
        losses += form_losses
        set_key = actual_key(value, "evalSetId")
        if set_key in value:
            value = value | {set_key: target.set_id}
        self._ids.add(value["id"].lower())
        return Converted(value | {"name": self.names.take(value["name"])}, losses)

    def _in_agents_form(self, case: JsonObject, origin: SetContext) -> Converted:
        """Rewrite a chat that comes from an agent with another form of input or reply."""
        target = self._context
        view = try_read_case(case, self._format, input_form=origin.input_form)
        if view is None:
            return Converted(case, [])
        losses: list[Remark] = []
        if origin.input_form is not target.input_form and self._knows_agent:
            case, form_losses = with_input_form(view, target.input_form)
            # Their paths are those of the converted case, which the source file may not have.
            losses = [Remark((), loss.message) for loss in form_losses]
        field = target.reply_field() if view.expected else ""
        if field:
            case = with_reply_in_field(view.reread(case), field)
            reply = [turn.message for turn in view.expected]
            losses += [Remark((), note) for note in reply_losses(reply, field)]
        return Converted(case, losses)


def _map_criteria(
    case: JsonObject, origin: SetContext, target: SetContext, lacked_criteria: bool
) -> Converted:
    """Write criteria for each evaluator of the target.

    An evaluator keeps the criteria that it had. A new one takes them from the case's expectations,
    or from an evaluator that the target does not have.
    """
    key = CaseCriteria(case).key
    old: JsonObject = case[key]
    shared = [each for each in target.evaluator_ids if _is_shared(each, origin, target)]
    # These criteria belong to evaluators that the target does not have.
    unused_criteria = {each: old[each] for each in old if each not in shared and old[each]}
    expectations = {name: _best_copy(case, name, origin) for name in LEGACY_CRITERIA}
    expectations[BEHAVIOR] = expectations[BEHAVIOR] or ""

    new: JsonObject = {}
    for evaluator in target.evaluator_ids:
        if evaluator in shared:
            if evaluator in old:
                new[evaluator] = old[evaluator]
        elif evaluator in target.evaluators and target.evaluators[evaluator].reads_facts:
            new[evaluator] = _key_facts(case, unused_criteria, origin)
        elif criteria := _new_criteria(case, evaluator, target, expectations, unused_criteria):
            new[evaluator] = criteria

    case = case | {key: new}
    for name, value in expectations.items():
        is_stored = any(get_field(entry or {}, name) is not None for entry in new.values())
        # Criteria accept any type, but the SDK checks the type on the case itself.
        fits_on_case = isinstance(value, str) or (name == OUTPUT and isinstance(value, dict))
        if not is_stored and fits_on_case and not is_blank(value):
            case[actual_key(case, name)] = value
        elif is_stored and lacked_criteria and name == OUTPUT:
            del case[name]
    return Converted(case, _lost_criteria(case, key, unused_criteria))


def _new_criteria(
    case: JsonObject,
    evaluator: str,
    target: SetContext,
    expectations: JsonObject,
    unused_criteria: JsonObject,
) -> JsonObject | None:
    """Make criteria for an evaluator that is new to the case, if the case has what it needs."""
    criteria = {}
    for name in wanted_criteria(target, evaluator):
        if name in expectations:
            criteria[name] = expectations[name]
        else:
            criteria[name] = _first_value(unused_criteria, name)
    if criteria and None not in criteria.values():
        return criteria
    key = derived_key(target.evaluators.get(evaluator))
    if key:
        view = try_read_case(case, "v1")
        if view and view.expected:
            return {key: derive(key, view.expected_calls)}
    return None


def _lost_criteria(case: JsonObject, key: str, unused_criteria: JsonObject) -> list[Remark]:
    """Report the unused criteria that are neither on the case nor in its criteria at `key`."""
    holders = [case, *filter(None, case[key].values())]
    losses = []
    for evaluator, criteria in unused_criteria.items():
        for name, value in criteria.items():
            if is_blank(value) or any(_contains(holder, name, value) for holder in holders):
                continue
            message = f'no evaluator here takes this "{name}" of "{evaluator}"'
            losses.append(Remark((key, evaluator, name), message))
    return losses


def _key_facts(case: JsonObject, unused_criteria: JsonObject, origin: SetContext) -> Json:
    """Take the key facts that the case has under another id, or else derive some."""
    for evaluator, entry in unused_criteria.items():
        if holds_facts(evaluator, entry):
            return entry
    view = try_read_case(case, "v1", input_form=origin.input_form)
    return write_facts(derive_facts(view) if view else [])


def _is_shared(evaluator: str, origin: SetContext, target: SetContext) -> bool:
    """Whether both sets use this evaluator. One id can name different kinds in two projects."""
    if evaluator not in origin.evaluator_ids:
        return False
    in_target, in_origin = target.evaluators.get(evaluator), origin.evaluators.get(evaluator)
    if in_target is None or in_origin is None:
        return True
    return in_target.criteria_keys == in_origin.criteria_keys


def _best_copy(case: JsonObject, name: str, origin: SetContext) -> Json:
    """Pick a copy of the expected output or behaviour. Prefer one with content, then one in use."""
    in_use = {CASE_ITSELF, *origin.evaluator_ids}
    copies = stored_copies(case, "v1", name)
    copies.sort(key=lambda copy: (is_blank(copy.value), copy.owner not in in_use))
    return copies[0].value if copies else None


def _first_value(all_criteria: JsonObject, name: str) -> Json:
    for criteria in all_criteria.values():
        value = get_field(criteria, name)
        if value is not None:
            return value
    return None


def _contains(holder: JsonObject, name: str, value: Json) -> bool:
    return any(
        snake_case(key) == snake_case(name) and equal(item, value) for key, item in holder.items()
    )
