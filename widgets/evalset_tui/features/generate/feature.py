"""Registers the commands that generate cases."""

from __future__ import annotations

from typing import TYPE_CHECKING

from evalset._base.text import pluralize
from evalset._document.state import DocumentCase
from evalset_tui.shell.actions import Action
from evalset_tui.shell.registry import Feature
from evalset_tui.shell.session import Session, has_case

if TYPE_CHECKING:
    from evalset._features.coverage.survey import Gap
    from evalset._features.generate.batch import GenerationBatch


async def _generate(
    session: Session, like: DocumentCase | None = None, gap: Gap | None = None
) -> None:
    from evalset_tui.editing.model_consent import configured_endpoint, confirm_request

    session.document.require_writable()
    endpoint = await configured_endpoint(session)
    if endpoint is None:
        return

    def prepare() -> GenerationBatch:
        # This import is slow, so it is done in the job.
        from evalset._features.generate.batch import GenerationBatch

        return GenerationBatch(session.document, endpoint, like=like, gap=gap)

    batch = await session.run_job("Reading the cases", prepare)
    from evalset_tui.features.generate.drafts_dialog import ReviewDrafts
    from evalset_tui.features.generate.plan_dialog import AskPlan

    title = f'Generate variations of "{like.label}"' if like else "Generate cases"
    if not await session.ask(AskPlan(title, batch)):
        return
    question = f"Ask a model for {pluralize(len(batch.goals), 'case')}?"
    if not await confirm_request(session, endpoint, question, batch.describe_contents()):
        return
    kept = await session.ask(ReviewDrafts(batch))
    used = f"Used {batch.client.usage}."
    if not kept:
        session.say(f"No case was added. {used}")
        return
    batch.builder.append(session.document, kept)
    session.cases.clear_filter()
    added = pluralize(len(kept), "generated case")
    session.say(f"Added {added}; {session.key('undo')} undoes that. {used}", "good")


FEATURE = Feature(
    "Many cases at once",
    [
        Action(
            "generate",
            "",
            "Generate cases with a model",
            _generate,
            words="llm, ai, synthetic, draft, more cases",
            is_edit=True,
        ),
        Action(
            "generate_variations",
            "",
            "Generate variations of this case",
            lambda session: _generate(session, like=session.case),
            available=has_case,
            words="like, paraphrase, reword, typos, translate",
            is_edit=True,
        ),
    ],
)
