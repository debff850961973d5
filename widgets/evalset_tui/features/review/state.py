"""The sets under review and the cursor. They are kept while the user visits the editor."""

from collections.abc import Sequence
from functools import partial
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

SUMMARY = ReviewItem(reviewed=None)


class ReviewState:
    def __init__(self, *, quits_on_close: bool = False) -> None:
        self.quits_on_close = quits_on_close  # it ends the program
        self.baseline = Baseline()
        self.folder: Path | None = None
        self.sets: list[ReviewedSet] = []
        self._folded_sets: set[ReviewedSet] = set()  # unchanged sets whose cases are not listed
        self.hides_identical = False
        self.view = View()
        self.verdict: list[ReviewFinding] = []  # about a conversion, or about weakened tests
        self._baseline_changes: Sequence[Weakening] = ()
        self._accepted: Weakenings = {}
        self.items = [SUMMARY]
        self.differing_cases = 0
        self.cursor = 0
        self.page = Page(pairs=[], stops=[])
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
        document = session.document
        last_sets = self.sets

        def compare() -> tuple[list[ReviewedSet], list[Weakening]]:
            sets = collect_sets(baseline, folder, document, last_sets)
            return sets, baseline_weakenings(sets, baseline, folder)

        sets, baseline_changes = await session.run_job("Comparing", compare)
        if not sets:
            raise EvalSetError(f"No evaluation set was found below {folder}.")
        self.show(sets, baseline, folder, baseline_changes)

    def show(
        self,
        sets: list[ReviewedSet],
        baseline: Baseline,
        folder: Path | None,
        baseline_changes: Sequence[Weakening],
    ) -> None:
        """List compared sets. The cursor moves only if the baseline or the folder is new."""
        is_new = not self.sets or (baseline, folder) != (self.baseline, self.folder)
        is_conversion = baseline.kind == "conversion"
        self.sets = sets
        self.baseline = baseline
        self.folder = folder
        self._folded_sets = set()
        if len(sets) > 1:
            self._folded_sets = {
                reviewed for reviewed in sets if reviewed.is_same and not reviewed.across_formats
            }
        self._baseline_changes = baseline_changes
        self._find_accepted()
        if is_conversion:
            self.verdict = conversion_verdict(sets, baseline.target)
        if is_new:
            self.view = self.view._replace(as_json=is_conversion)
        self.relist()
        if is_new:
            self.go(self._first_cursor())

    def _first_cursor(self) -> int:
        """Find the first difference, or else the first converted case, or else the summary."""
        for index, item in enumerate(self.items):
            if item.has_stops:
                return index
        if self.baseline.kind == "conversion":
            for index, item in enumerate(self.items):
                if item.has_json:
                    return index
        return len(self.items) - 1

    def _find_accepted(self) -> None:
        self._accepted = all_weakenings(self.sets, self.baseline, self._baseline_changes)
        self.verdict = accepted_verdict(self._accepted)

    def change_view(self, view: View) -> None:
        self.view = view
        self.go(self.cursor, self.stop_number)

    def refresh(self) -> None:
        """Bring the comparison up to date after an edit."""
        if self.baseline.kind != "conversion":
            for reviewed in self.sets:
                reviewed.refresh()
            self._find_accepted()
        self.relist()

    def relist(self) -> None:
        """Make the list again. The cursor stays on its item, if that is still listed."""
        identity = self.item.identity
        self.items = []
        for reviewed in self.sets:
            self.items += self._items_of(reviewed)
        self.items.append(SUMMARY)
        self.differing_cases = sum(1 for item in self.items if item.case and item.has_stops)

        # Several items match if cases share an id.
        matches = [index for index, item in enumerate(self.items) if item.identity == identity]
        if matches:
            nearest = min(matches, key=lambda index: abs(index - self.cursor))
            self.go(nearest, self.stop_number)
        else:
            self.go(self.cursor)

    def _items_of(self, reviewed: ReviewedSet) -> list[ReviewItem]:
        if reviewed.plan and not reviewed.plan.changes_format:
            return []  # the conversion leaves this set alone
        items = []
        if not (self.hides_identical and reviewed.is_same):
            items.append(ReviewItem(reviewed))
        is_folded = reviewed in self._folded_sets and reviewed.is_same
        if reviewed.diff and not is_folded:
            for case in reviewed.diff.cases:
                if not (self.hides_identical and case.status == "identical"):
                    items.append(ReviewItem(reviewed, case))
        return items

    def go(self, cursor: int, stop_number: int = 0) -> None:
        """Show an item of the list, at one of its stops. A `stop_number` of -1 means the last."""
        self.cursor = max(0, min(cursor, len(self.items) - 1))
        self.page = page_of(self.item, self.sets, self.baseline, self._accepted, self.view)
        last = max(len(self.page.stops) - 1, 0)
        self.stop_number = last if stop_number < 0 else min(stop_number, last)

    def step(self, direction: int) -> None:
        """Go to the next (1) or previous (-1) change, in any case or set.

        The summary comes after the last change.
        """
        if 0 <= self.stop_number + direction < len(self.page.stops):
            self.stop_number += direction
            return
        index = self.cursor + direction
        while 0 <= index < len(self.items):
            if self.items[index].has_stops:
                self.go(index, stop_number=0 if direction > 0 else -1)
                return
            index += direction
        if direction > 0:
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
        if case is None and not reviewed.diff.changed_rows:
            raise EvalSetError("The set's own keys have no change that can be reverted.")
        if self.stop.loss and not (whole and case):
            advice = f"Revert the whole case instead ({key('review_revert_case')})."
            raise EvalSetError(f"A conversion loss can't be reverted on its own. {advice}")
        if case is None and not whole and self.stop.change is None:
            raise EvalSetError(no_change)

    def revert(self, session: Session, *, whole: bool) -> str:
        """Revert the selected change, or all of its case, in the open set. Return a message."""
        self.require_revertible(session, whole=whole)
        reviewed, case = self.item
        assert reviewed is not None and reviewed.diff is not None
        diff = reviewed.diff
        context = session.document.context
        if diff.after is not session.document.state:
            self.refresh()
            raise SetChangedError

        change = self.stop.change if self.stop and not whole else None  # None reverts them all
        what = f'case "{case.case.label}"' if case else "the set's own keys"
        if change is not None:
            what = f"{change.place} of {what}" if case else f"the set's {change.place}"
        drafts_before = len(session.document.state.drafts)
        with session.document.edit(f"Revert {what}") as transaction:
            if case is None:
                changes = diff.changes if change is None else [change]
                revert_in_header(transaction, diff, changes, context)
            elif change is None:
                revert_case(transaction, diff, case, context)
            else:
                revert_change(transaction, diff, case, change, context)
            id_owner = keep_id_unique(transaction, diff, case) if case else None
            return_to_saved(transaction, session.document.saved)
            if transaction.state.case(transaction.selection.case) is None:
                cases = transaction.state.cases
                transaction.select(cases[0].key if cases else None)
        session.refresh()
        self.refresh()

        if id_owner:
            what += f', except its id, which "{id_owner.label}" has now'
        message = f"Reverted {what}."
        if len(session.document.state.drafts) < drafts_before:
            message += " A draft in it was removed too."
        save_key = session.key("save", "review")
        undo_key = session.key("undo", "review")
        return f"{message} {save_key} saves, {undo_key} undoes."
