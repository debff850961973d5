"""One batch of drafts: ask for each planned case, check the reply, and retry a few times."""

from collections import Counter
from collections.abc import Callable, Sequence

from evalset._base.errors import EvalSetError
from evalset._base.progress import report_progress
from evalset._base.settings import load_settings
from evalset._base.text import pluralize, shorten
from evalset._document.document import Document
from evalset._document.state import CaseKey, DocumentCase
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
_SKIPS_IN_A_ROW = 3  # After this many, the other cases would probably fail too.


class GenerationBatch:
    """Creating a batch reads the whole set. Only `run` sends anything to the model."""

    def __init__(
        self,
        document: Document,
        endpoint: Endpoint,
        *,
        like: DocumentCase | None = None,
        gap: Gap | None = None,
    ) -> None:
        """`like` is a case to write variations of. `gap` is the gap in coverage to fill."""
        self._tally = Tally(document.state, document.workspace.agent())
        self._original = _read_case(document, like) if like else None
        self._gap = gap
        self.profile = read_profile(document, self._tally, self._original)
        self.builder = CaseBuilder(self.profile, self._original)
        self.client = ModelClient(endpoint)
        self._examples = [] if like else _examples(document, self._tally)
        self._instructions = prompts.instructions(self.profile, self._examples)
        self._snapshot = Document(document.state, document.path)  # The editor may reload the set.
        self._scratch = Document(document.state.with_cases([]), document.path)  # to check drafts in
        self._checker = Checker()
        self._hidden_codes = load_settings().ignored_checks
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
        """Say what the requests hold, so that the user sees it before they are sent."""
        profile = self.profile
        example_count = 1 if self._original else len(self._examples)
        parts = []
        if profile.instructions:
            parts.append("the agent's instructions")
        if profile.tools:
            parts.append(pluralize(len(profile.tools), "tool"))
        if profile.input_schema or profile.output_schema:
            parts.append("the agent's schemas")
        if example_count:
            parts.append(pluralize(example_count, "whole case"))
        if len(self._tally.prompts) > example_count:
            parts.append("the start of other cases' prompts")
        if self._about:
            parts.append("your description")
        return ", ".join(parts) or "only the plan"

    def first_request(self) -> JsonObject:
        goal = self.goals[0]
        request = self._request(goal, problem="")
        schema = reply_schema(self.profile, goal)
        return request_body(self.client.endpoint.model, self._instructions, request, schema)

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

    def make_draft(self, goal: Goal, reply: CaseReply) -> GeneratedCase:
        """Make the draft for a reply, or for the user's edit of one. Raises `ReplyError`."""
        first_problem = next(reply_problems(reply, self.profile, goal), None)
        if first_problem:
            raise ReplyError(first_problem)
        draft = GeneratedCase(goal, reply, self.client.endpoint.model)
        try:
            case = self.builder.build(draft, self._snapshot)
            key = self._put_in_scratch(case)
        except EvalSetError as error:
            raise ReplyError(error.message) from None
        with report_progress(None):  # The check's progress must not replace the batch's.
            problems = self._checker.run(self._scratch).problems_by_case.get(key, [])
        for problem in problems:
            if problem.severity == "error":
                raise ReplyError(f"{problem.message} [{problem.code}]")
        warnings = [problem for problem in problems if problem.code not in self._hidden_codes]
        prompt = prompt_text(read_case(case, self._scratch.format)) or reply.behavior
        return draft._replace(prompt=prompt, warnings=warnings)

    def _put_in_scratch(self, case: JsonObject) -> CaseKey:
        """Make this the only case of the scratch set. Raises if a set cannot store it."""
        with self._scratch.edit("Check") as transaction:
            transaction.remove(*(earlier.key for earlier in self._scratch.cases))
            [key] = transaction.insert(0, case)
        check_limits(self._scratch.cases[0].node.text, CASE_DEPTH)
        return key

    async def _draft(self, goal: Goal) -> GeneratedCase:
        """Ask until a reply is usable. Each new request says what was wrong with the last one."""
        schema = reply_schema(self.profile, goal)
        problem = ""
        for _ in range(ATTEMPTS):
            try:
                return await self._ask_once(goal, schema, problem)
            except ReplyError as error:
                problem = error.message
                self.refused[problem] += 1
        raise ReplyError(problem)

    async def _ask_once(self, goal: Goal, schema: JsonObject, last_problem: str) -> GeneratedCase:
        request = self._request(goal, last_problem)
        reply = await self.client.ask(self._instructions, request, CaseReply, schema)
        draft = self.make_draft(goal, reply.only(asked_fields(self.profile, goal)))
        missed = missed_goal(draft.reply, goal)
        if missed:
            raise ReplyError(missed)
        repeated = self._repeated_prompt(draft)
        if repeated:
            raise ReplyError(f'it repeats "{shorten(repeated)}"')
        return draft

    def _request(self, goal: Goal, problem: str) -> str:
        return prompts.request(
            goal,
            asked_fields(self.profile, goal),
            about=self._about,
            original=self._original,
            taken=self._taken_prompts(),
            problem=problem,
        )

    def _taken_prompts(self) -> list[str]:
        in_set = [text for _, text in self._tally.prompts if text]
        return in_set + [draft.prompt for draft in self.drafts]

    def _repeated_prompt(self, draft: GeneratedCase) -> str | None:
        """Find a prompt of the set, or of an earlier draft, that this draft repeats."""
        if not self._original:
            return find_similar(draft.prompt, self._taken_prompts())
        # A variation is meant to be close to its original, so only the same words are a repeat.
        words = draft.prompt.split()
        for prompt in self._taken_prompts():
            if prompt.split() == words:
                return prompt
        return None


def _read_case(document: Document, case: DocumentCase) -> CaseView:
    try:
        return document.read_case(case.node.peek())
    except UnreadableError as error:
        raise document.error(f'case "{case.label}" cannot be varied: {error}') from None


def _examples(document: Document, tally: Tally) -> Sequence[CaseView]:
    """Choose a few readable cases from across the set."""
    step = max(len(tally.prompts) // prompts.EXAMPLES, 1)
    chosen = tally.prompts[::step][: prompts.EXAMPLES]
    cases = [document.state.case(key) for key, _ in chosen]
    return [_read_case(document, case) for case in cases if case]
