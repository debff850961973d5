"""The sets under review and the cursor. This survives a visit to the editor."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from evalset._base.errors import EvalSetError
from evalset._features.diff.revert import (
    keep_id_unique,
    return_to_saved,
    revert_case,
    revert_change,
    revert_in_header,
)
from evalset._features.diff.review import Baseline, ReviewedSet, collect_sets
from evalset._features.diff.summary import summary
from evalset._features.diff.verdict import ReviewFinding, accepted_verdict, conversion_verdict
from evalset._features.diff.weakenings import Weakening, Weakenings, all_weakenings
from evalset._features.gate.baseline_review import baseline_weakenings
from evalset_tui.features.review.pages import Page, ReviewItem, Stop, View, page_of
from evalset_tui.shell.base_session import SetChangedError
from evalset_tui.shell.session import Session

SUMMARY = ReviewItem(None)


class ReviewState:
    def __init__(self, *, quits: bool = False) -> None:
        self.quits = quits  # closing the review ends the program
        self.baseline = Baseline()
        self.folder: Path | None = None
        self.sets: list[ReviewedSet] = []
        self._unchanged: set[ReviewedSet] = set()  # among several, these take one line each
        self.hides_identical = False
        self.view = View()
        self.verdict: list[ReviewFinding] = []  # on a conversion, or what a change accepts
        self._in_baselines: Sequence[Weakening] = ()
        self._accepted: Weakenings = {}
        self.items = [SUMMARY]
        self.differing = 0  # the number of cases that differ
        self.cursor = 0
        self.page = Page([], [])
        self.stop_number = 0
        self.message = ("", "plain")  # for the screen to show when it next opens

    @property
    def item(self) -> ReviewItem:
        return self.items[self.cursor]

    @property
    def stop(self) -> Stop | None:
        return self.page.stops[self.stop_number] if self.page.stops else None

    @property
    def summary(self) -> str:
        return summary(self.sets, self.baseline, self._accepted)

    async def load(self, session: Session, baseline: Baseline, folder: Path | None) -> None:
        """Compare again. If that fails, nothing changes."""
        document, last = session.document, self.sets

        def compare() -> tuple[list[ReviewedSet], list[Weakening]]:
            sets = collect_sets(baseline, folder, document, last)
            return sets, baseline_weakenings(sets, baseline, folder)

        sets, in_baselines = await session.run_job("Comparing", compare)
        if not sets:
            raise EvalSetError(f"No evaluation set was found below {folder}.")
        self.show(sets, baseline, folder, in_baselines)

    def show(
        self,
        sets: list[ReviewedSet],
        baseline: Baseline,
        folder: Path | None,
        in_baselines: Sequence[Weakening],
    ) -> None:
        is_fresh = not self.sets or (baseline, folder) != (self.baseline, self.folder)
        self.sets, self.baseline, self.folder = sets, baseline, folder
        self._unchanged = {
            each for each in sets if len(sets) > 1 and each.is_same and not each.is_across
        }
        is_conversion = baseline.kind == "conversion"
        self._in_baselines = in_baselines
        self._find_accepted()
        if is_conversion:
            self.verdict = conversion_verdict(sets, baseline.target)
        if is_fresh:
            self.view = self.view._replace(as_json=is_conversion)
        self.relist()
        if is_fresh:
            differing = (at for at, item in enumerate(self.items) if item.has_stops)
            cases = (at for at, item in enumerate(self.items) if is_conversion and item.has_json)
            self.go(next(chain(differing, cases), len(self.items) - 1))

    def _find_accepted(self) -> None:
        self._accepted = all_weakenings(self.sets, self.baseline, self._in_baselines)
        self.verdict = accepted_verdict(self._accepted)

    def change_view(self, view: View) -> None:
        self.view = view
        self.go(self.cursor, self.stop_number)

    def refresh(self) -> None:
        """After an edit."""
        if self.baseline.kind != "conversion":
            for reviewed in self.sets:
                reviewed.refresh()
            self._find_accepted()
        self.relist()

    def relist(self) -> None:
        identity, self.items = self.item.identity, []
        for reviewed in self.sets:
            if reviewed.plan and not reviewed.plan.changes_format:
                continue  # a conversion leaves it alone
            is_folded = reviewed in self._unchanged and reviewed.is_same
            cases = reviewed.diff.cases if reviewed.diff and not is_folded else ()
            if not (self.hides_identical and reviewed.is_same):
                self.items.append(ReviewItem(reviewed))
            self.items += (
                ReviewItem(reviewed, case)
                for case in cases
                if not (self.hides_identical and case.status == "identical")
            )
        self.items.append(SUMMARY)
        self.differing = sum(1 for item in self.items if item.case and item.has_stops)
        same = [at for at, item in enumerate(self.items) if item.identity == identity]
        nearest = min(same, key=lambda at: abs(at - self.cursor), default=None)
        self.go(self.cursor if nearest is None else nearest, self.stop_number if same else 0)

    def go(self, cursor: int, stop_number: int = 0) -> None:
        """A `stop_number` of -1 is the last."""
        self.cursor = max(0, min(cursor, len(self.items) - 1))
        self.page = page_of(self.item, self.sets, self.baseline, self._accepted, self.view)
        last = max(len(self.page.stops) - 1, 0)
        self.stop_number = last if stop_number < 0 else min(stop_number, last)

    def step(self, direction: int) -> None:
        """To the next or previous change, in any case or set. The summary follows the last."""
        if 0 <= self.stop_number + direction < len(self.page.stops):
            self.stop_number += direction
            return
        onward = range(self.cursor + direction, len(self.items) if direction > 0 else -1, direction)
        found = next((at for at in onward if self.items[at].has_stops), None)
        if found is not None:
            self.go(found, min(direction, 0))
        elif direction > 0:
            self.go(len(self.items) - 1)

    def require_revertible(self, session: Session, *, whole: bool) -> None:
        reviewed, case = self.item
        key = partial(session.key, scope="review")
        if self.baseline.kind == "conversion":
            raise EvalSetError("Nothing is converted yet, so there is nothing to revert.")
        no_change = f"There is no change here. {key('review_next')} goes to the next one."
        if reviewed is None or reviewed.diff is None or self.stop is None:
            raise EvalSetError(no_change)
        if reviewed.document is None:
            raise EvalSetError("This file was deleted; use git restore to get it back.")
        if self.stop.change and self.stop.change.place.section in ("evaluator", "file"):
            raise EvalSetError("Only changes inside a set can be reverted here. Use git restore.")
        if case is None and not reviewed.diff.changed:
            raise EvalSetError("The set's own keys have no change that can be reverted.")
        if self.stop.loss and not (whole and case):
            advice = f"Revert the whole case instead ({key('review_revert_case')})."
            raise EvalSetError(f"A conversion loss can't be reverted on its own. {advice}")
        if case is None and not whole and self.stop.change is None:
            raise EvalSetError(no_change)

    def revert(self, session: Session, *, whole: bool) -> str:
        """Revert the selected change, or all of its case, in the open set. Returns a message."""
        self.require_revertible(session, whole=whole)
        (reviewed, case), change = self.item, self.stop.change if self.stop else None
        assert reviewed is not None and reviewed.diff is not None
        diff, context = reviewed.diff, session.document.context
        if diff.after is not session.document.state:
            self.refresh()
            raise SetChangedError
        what = f'case "{case.case.label}"' if case else "the set's own keys"
        if change is not None and not whole:
            what = f"{change.place} of {what}" if case else f"the set's {change.place}"
        drafts = len(session.document.state.drafts)
        with session.document.edit(f"Revert {what}") as transaction:
            if case is None:
                changes = diff.changes if whole or change is None else [change]
                revert_in_header(transaction, diff, changes, context)
            elif whole or change is None:
                revert_case(transaction, diff, case, context)
            else:
                revert_change(transaction, diff, case, change, context)
            owner = keep_id_unique(transaction, diff, case) if case else None
            return_to_saved(transaction, session.document.saved)
            if transaction.state.case(transaction.selection.case) is None:
                transaction.select(next((each.key for each in transaction.state.cases), None))
        session.refresh()
        self.refresh()
        gone = (
            " A draft in it was removed too." if len(session.document.state.drafts) < drafts else ""
        )
        save, undo = session.key("save", "review"), session.key("undo", "review")
        if owner:
            what += f', except its id, which "{owner.label}" has now'
        return f"Reverted {what}.{gone} {save} saves, {undo} undoes."
