"""One batch of drafts: ask for each planned case, check the reply, and retry a few times."""

from collections import Counter
from collections.abc import Callable, Sequence
from itertools import count

from evalset._base.errors import EvalSetError
from evalset._base.progress import report_progress
from evalset._base.settings import load_settings
from evalset._base.text import pluralize, shorten
from evalset._document.document import Document
from evalset._document.state import DocumentCase
from evalset._features.check.checker import Checker
from evalset._features.coverage.near_duplicates import find_similar
from evalset._features.coverage.survey import Gap
from evalset._features.coverage.tally import Tally, prompt_text
from evalset._features.generate import prompts
from evalset._features.generate.cases import CaseBuilder, GeneratedCase
from evalset._features.generate.plan import (
    VARIATIONS,
    Goal,
    plan_batch,
    plan_variations,
    usual_count,
)
from evalset._features.generate.profile import read_profile
from evalset._features.generate.reply import CaseReply
from evalset._features.generate.reply_schema import asked_fields, reply_schema
from evalset._features.generate.validation import missed_goal, reply_problems
from evalset._features.llm.client import ModelClient, request_body
from evalset._features.llm.endpoint import Endpoint
from evalset._features.llm.errors import ModelError, ReplyError
from evalset._json.limits import CASE_DEPTH, check_limits
from evalset._json.values import JsonObject
from evalset._model.case_view import CaseView, read_case
from evalset._model.messages import UnreadableError

ATTEMPTS = 3  # for each case
_SKIPS_IN_A_ROW = 3  # then the model is unlikely to manage the others


class GenerationBatch:
    """Creating it reads the whole set, and sends nothing. Only `run` does."""

    def __init__(
        self,
        document: Document,
        endpoint: Endpoint,
        *,
        like: DocumentCase | None = None,
        gap: Gap | None = None,
    ) -> None:
        self._tally = Tally(document.state, document.workspace.agent())
        self._original = _read(document, like) if like else None
        self._gap = gap
        self.profile = read_profile(document, self._tally, self._original)
        self.builder = CaseBuilder(self.profile, self._original)
        self.client = ModelClient(endpoint)
        self._examples = [] if like else _examples(document, self._tally)
        self._instructions = prompts.instructions(self.profile, self._examples)
        self._snapshot = Document(document.state, document.path)  # the editor may reload the set
        self._scratch = Document(document.state.with_cases([]), document.path)
        self._checker, self._hidden_codes = Checker(), load_settings().ignored_checks
        self._about = ""
        self.goals: list[Goal] = []
        self.drafts: list[GeneratedCase] = []
        self.refused: Counter[str] = Counter()  # replies, by what was wrong
        self.finished = 0  # goals that have a draft or were skipped
        self.failure = ""  # why the batch ended early

    @property
    def usual_count(self) -> int:
        if self._original:
            return len(VARIATIONS)
        return usual_count(self.profile, self._tally, self._gap)

    def plan(self, count: int, about: str = "") -> None:
        self._about = about
        if self._original:
            self.goals = plan_variations(count)
        else:
            self.goals = plan_batch(self.profile, self._tally, self._gap, count)

    def describe_plan(self) -> str:
        labels = Counter(goal.label for goal in self.goals)
        return ", ".join(f"{label} ({number})" for label, number in labels.items())

    def describe_contents(self) -> str:
        """What the requests hold, for the user to see before they are sent."""
        profile, examples = self.profile, 1 if self._original else len(self._examples)
        parts = {
            "the agent's instructions": profile.instructions,
            pluralize(len(profile.tools), "tool"): profile.tools,
            "the agent's schemas": profile.input_schema or profile.output_schema,
            pluralize(examples, "whole case"): examples,
            "the start of other cases' prompts": len(self._tally.prompts) > examples,
            "your description": self._about,
        }
        return ", ".join(part for part, is_sent in parts.items() if is_sent) or "only the plan"

    def first_request(self) -> JsonObject:
        goal, model = self.goals[0], self.client.endpoint.model
        schema = reply_schema(self.profile, goal)
        return request_body(model, self._instructions, self._request(goal, ""), schema)

    async def run(self, on_progress: Callable[[], None]) -> None:
        """Fill `drafts`. They stay if this fails, or if its task is cancelled."""
        skips = 0
        for goal in self.goals:
            try:
                self.drafts.append(await self._draft(goal))
                skips = 0
            except ReplyError:
                skips += 1
            except ModelError as error:
                self.failure = error.message
                return
            self.finished += 1
            on_progress()
            if skips == _SKIPS_IN_A_ROW and self.finished < len(self.goals):
                self.failure = (
                    f"the model gave no usable reply for {skips} cases in a row; try another model"
                )
                return

    def checked(self, goal: Goal, reply: CaseReply) -> GeneratedCase:
        """The draft for a reply, or for the user's edit of one. Raises `ReplyError`."""
        if problem := next(reply_problems(reply, self.profile, goal), None):
            raise ReplyError(problem)
        draft, scratch = GeneratedCase(goal, reply, self.client.endpoint.model), self._scratch
        try:
            case = self.builder.build(draft, self._snapshot)
            with scratch.edit("Check") as transaction:
                transaction.remove(*(each.key for each in scratch.cases))
                [key] = transaction.insert(0, case)
            check_limits(scratch.cases[0].node.text, CASE_DEPTH)
        except EvalSetError as error:
            raise ReplyError(error.message) from None
        with report_progress(None):
            problems = self._checker.run(scratch).found.get(key, [])
        if errors := [each for each in problems if each.severity == "error"]:
            raise ReplyError(f"{errors[0].message} [{errors[0].code}]")
        warnings = [each for each in problems if each.code not in self._hidden_codes]
        prompt = prompt_text(read_case(case, scratch.format)) or reply.behavior
        return draft._replace(prompt=prompt, warnings=warnings)

    async def _draft(self, goal: Goal) -> GeneratedCase:
        schema, problem = reply_schema(self.profile, goal), ""
        for attempt in count(1):
            try:
                request = self._request(goal, problem)
                reply = await self.client.ask(self._instructions, request, CaseReply, schema)
                draft = self.checked(goal, reply.only(asked_fields(self.profile, goal)))
                if missed := missed_goal(draft.reply, goal) or self._repeat(draft):
                    raise ReplyError(missed)
                break
            except ReplyError as error:
                self.refused[problem := error.message] += 1
                if attempt == ATTEMPTS:
                    raise
        return draft

    def _request(self, goal: Goal, problem: str) -> str:
        return prompts.request(
            goal,
            asked_fields(self.profile, goal),
            about=self._about,
            original=self._original,
            taken=self._taken(),
            problem=problem,
        )

    def _taken(self) -> list[str]:
        in_set = [text for _, text in self._tally.prompts if text]
        return in_set + [draft.prompt for draft in self.drafts]

    def _repeat(self, draft: GeneratedCase) -> str | None:
        if self._original:  # a variation is meant to be close to its original
            words = draft.prompt.split()
            same = next((text for text in self._taken() if text.split() == words), None)
        else:
            same = find_similar(draft.prompt, self._taken())
        return same and f'it repeats "{shorten(same)}"'


def _read(document: Document, case: DocumentCase) -> CaseView:
    try:
        return document.read_case(case.node.peek())
    except UnreadableError as error:
        raise document.error(f'case "{case.label}" cannot be varied: {error}') from None


def _examples(document: Document, tally: Tally) -> Sequence[CaseView]:
    """A few readable cases from across the set."""
    step = max(len(tally.prompts) // prompts.EXAMPLES, 1)
    cases = (document.state.case(key) for key, _ in tally.prompts[::step][: prompts.EXAMPLES])
    return [_read(document, case) for case in cases if case]
