"""A review's summary, short enough for the description of a pull request."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, islice
from textwrap import wrap
from typing import NamedTuple

from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.changes import Place, Row
from evalset._features.diff.losses import loss_text
from evalset._features.diff.report import diff_lines, scope_note, status_text
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.sets import CaseDiff, SetDiff, case_rows
from evalset._features.diff.summary_blocks import (
    Block,
    Bullet,
    Code,
    Folded,
    Heading,
    Strong,
    Text,
    markdown_size,
    to_markdown,
)
from evalset._features.diff.transcript import row_lines
from evalset._features.diff.weakenings import Weakenings
from evalset._model.messages import Remark

# GitHub refuses more than 65,536 characters. The rest is left for the author's own words.
_ROOM = 60_000
_ROOM_FOR_A_NOTE = 50  # "and 3 more cases"
_ROOM_FOR_A_FOLD = 6_000
_CASES_LISTED = 100
_CHANGES_LISTED = 10
_ACCEPTED_LISTED = 15  # of each kind
_LINES_OF_A_CHANGE = 30
_LONGEST_LINE = 1_200
_WIDTH = 100  # GitHub does not wrap a code block
_SHORTENED = ("Shortened to fit a pull request. ", Code("evalset review"), " shows everything.")


class _SummaryEntry(NamedTuple):
    """A case, or the changes outside the cases."""

    bullets: list[Block]
    make_fold: Callable[[], Folded | None]


@dataclass
class _SetSummary:
    """A set, and as much of it as there is room for."""

    head: list[Block]
    entries: list[_SummaryEntry]
    total: int  # the number of entries, including those beyond `_CASES_LISTED`
    listed: list[list[Block]] = field(default_factory=list)  # the blocks of each entry that fits

    def blocks(self) -> Iterator[Block]:
        yield from chain(self.head, *self.listed)
        more = self.total - len(self.listed)
        if more:
            yield Bullet([f"and {more:,} more" if self.listed else f"{more:,} not listed"])


def summary(sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings) -> str:
    return to_markdown(summary_blocks(sets, baseline, accepted))


def summary_blocks(
    sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings
) -> list[Block]:
    """Build the summary within the size limit.

    The room goes first to what is accepted, then to each set's verdict, then to the list of cases,
    and last to their text.
    """
    blocks = _opening(sets, baseline, accepted)
    shown = [each for each in sets if not each.is_same or each.across_formats]
    room = _ROOM - markdown_size(blocks)
    sections: dict[ReviewedSet, _SetSummary] = {}
    for reviewed in sorted(shown, key=lambda each: each.is_same):  # Those that differ come first.
        section = _section(reviewed)
        size = markdown_size(section.head) + _ROOM_FOR_A_NOTE
        if size > room:
            break
        room -= size
        sections[reviewed] = section

    all_entries_fit = _fill(list(sections.values()), room)
    sets_left_out = len(shown) - len(sections)
    if sets_left_out or not all_entries_fit:
        blocks.append(Text(_SHORTENED))
    for reviewed in shown:
        if reviewed in sections:
            blocks += sections[reviewed].blocks()
    if sets_left_out:
        blocks.append(Heading(3, f"And {pluralize(sets_left_out, 'more set')}"))
    return blocks


def _fill(sections: Sequence[_SetSummary], room: int) -> bool:
    """Fill each section's `listed` with entries and then their folds. Return True if all fit."""
    listed = []
    for section, entry in _interleaved_entries(sections):
        room -= markdown_size(entry.bullets)
        if room < 0:
            return False
        blocks = entry.bullets.copy()
        section.listed.append(blocks)
        listed.append((blocks, entry))
    for blocks, entry in listed:
        fold = entry.make_fold()
        if fold:
            room -= markdown_size([fold])
            if room < 0:
                return False
            blocks.append(fold)
    return all(len(section.listed) == section.total for section in sections)


def _interleaved_entries(
    sections: Sequence[_SetSummary],
) -> Iterator[tuple[_SetSummary, _SummaryEntry]]:
    """Take one entry from each set in turn, so that a large set leaves room for the others."""
    most = max((len(section.entries) for section in sections), default=0)
    for index in range(most):
        for section in sections:
            if index < len(section.entries):
                yield section, section.entries[index]


def _code(text: str, max_length: int = 120) -> Code:
    return Code(shorten(text, max_length))


def _opening(sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings) -> list[Block]:
    differing = sum(not reviewed.is_same for reviewed in sets)
    against = _code(baseline.revision) if baseline.kind == "git" else str(baseline)
    if differing:
        verdict = f"{differing:,} with differences"
    elif accepted:
        verdict = "only the baseline differs"
    else:
        verdict = "no difference"
    return [
        Heading(2, "Evaluation set review"),
        *_accepted_blocks(accepted),
        Text([f"{pluralize(len(sets), 'set')} compared with ", against, f": {verdict}."]),
        _scope_text(sets),
    ]


def _scope_text(sets: Sequence[ReviewedSet]) -> Text:
    reasons = {each.diff.why_skipped for each in sets if each.diff and each.diff.why_skipped}
    if not reasons:
        return Text([scope_note()])
    why_skipped = ", ".join(sorted(reasons)[:3])
    # The reasons can contain users' text, so they go in a code span.
    start, reason, end = scope_note(why_skipped).partition(why_skipped)
    return Text([start, _code(reason, max_length=900), end])


def _accepted_blocks(accepted: Weakenings) -> Iterator[Block]:
    if not accepted:
        return
    yield Heading(3, "What this change accepts")
    for kind, group in accepted.items():
        yield Bullet([Strong(kind.headline(len(group)))])
        for each in group[:_ACCEPTED_LISTED]:
            pieces: list[str] = [_code(each.name, max_length=60)]
            if each.set not in ("", each.name):
                pieces += [" in ", _code(each.set, max_length=80)]
            if each.detail:
                pieces += [": ", _code(each.detail)]
            yield Bullet(pieces, depth=1)
        if len(group) > _ACCEPTED_LISTED:
            yield Bullet([f"and {len(group) - _ACCEPTED_LISTED:,} more"], depth=1)
    yield Heading(3, "All differences")


def _section(reviewed: ReviewedSet) -> _SetSummary:
    heading = Heading(3, _code(reviewed.name))
    diff = reviewed.diff
    if diff is None:
        reason = Text(["Not compared: ", _code(reviewed.remark, max_length=300)])
        return _SetSummary([heading, reason], entries=[], total=0)
    entries = []
    if diff.files:
        entries.append(_entry_outside_cases("Files", diff.files, losses=()))
    if diff.changed_rows or diff.losses:
        entries.append(_entry_outside_cases("The set's own keys", diff.changed_rows, diff.losses))
    cases = diff.differing
    total = len(entries) + len(cases)
    entries += [_case_entry(diff, case) for case in cases[:_CASES_LISTED]]
    return _SetSummary([heading, _set_verdict(reviewed, diff)], entries, total)


def _entry_outside_cases(
    title: str, rows: Sequence[Row], losses: Sequence[Remark]
) -> _SummaryEntry:
    bullets = _change_bullets(rows, losses)
    return _SummaryEntry([Bullet([title]), *bullets], partial(_before_and_after, rows))


def _case_entry(diff: SetDiff, case: CaseDiff) -> _SummaryEntry:
    title = Bullet([_code(case.case.label), ": ", Strong(status_text(case))])
    bullets = _change_bullets(case.changed_rows, case.losses)
    return _SummaryEntry([title, *bullets], partial(_case_fold, diff, case))


def _set_verdict(reviewed: ReviewedSet, diff: SetDiff) -> Text:
    pieces = []
    if reviewed.remark:
        words, _, old_name = reviewed.remark.partition(" from ")  # as in "renamed from NAME"
        pieces.append(words.capitalize())
        if old_name:
            pieces += [" from ", _code(old_name)]
        pieces.append(". ")
    if diff.across_formats:
        pieces.append(f"Converted from {diff.earlier.format} to {diff.later.format}")
        cases_differ = any(
            case.status in ("added", "removed") or case.changes for case in diff.cases
        )
        is_same = not (diff.changed_rows or diff.files or cases_differ)
        pieces.append(", with no difference in behaviour. " if is_same else ". ")
    pieces.append(f"Cases: {diff.tally()}.")
    return Text(pieces)


def _change_bullets(rows: Sequence[Row], losses: Sequence[Remark]) -> list[Bullet]:
    points = [[f"{row.change.kind}: ", _code(str(row.place))] for row in rows if row.change]
    points += [["lost: ", _code(loss_text(loss), max_length=200)] for loss in losses]
    more = len(points) - _CHANGES_LISTED
    if more > 0:
        points[_CHANGES_LISTED:] = [[f"and {more:,} more"]]
    return [Bullet(point, depth=1) for point in points]


def _case_fold(diff: SetDiff, case: CaseDiff) -> Folded | None:
    if case.before and case.after:
        return _before_and_after(case.changed_rows)
    names = Place("case", field="name"), Place("case", field="id")
    rows = case_rows(case.case.node, diff.later if case.after else diff.earlier)
    lines = []
    for line in row_lines(row for row in rows if row.place not in names):
        lines += _wrapped(line.removeprefix("  "))
    return _fold("The new case" if case.after else "The case as it was", "text", lines)


def _wrapped(line: str) -> list[str]:
    if len(line) <= _WIDTH:
        return [line]
    indent = len(line) - len(line.lstrip())
    margin = " " * min(indent + 4, _WIDTH // 2)
    line = shorten(line, _LONGEST_LINE)
    return wrap(line, _WIDTH, subsequent_indent=margin, break_on_hyphens=False)


def _before_and_after(rows: Sequence[Row]) -> Folded | None:
    lines = []
    for row in rows:
        lines.append(one_line(f"@@ {shorten(str(row.place), 120)} @@"))
        found = list(islice(diff_lines(row, colour=True), _LINES_OF_A_CHANGE + 1))
        for line in found[:_LINES_OF_A_CHANGE]:
            text = "".join(piece for piece, _ in line)
            lines.append(shorten(text, _LONGEST_LINE))
        if len(found) > _LINES_OF_A_CHANGE:
            lines.append("  …")
    return _fold("Before and after", "diff", lines)


def _fold(title: str, language: str, lines: list[str]) -> Folded | None:
    """Fold the lines. If too long, cut the middle: the prompt and expectation are at the end."""
    head, tail = _lines_that_fit(lines), _lines_that_fit(lines[::-1])
    skipped = len(lines) - head - tail
    if skipped > 1:
        lines = [*lines[:head], f"… {skipped:,} lines are left out …", *lines[head + skipped :]]
    return Folded(title, language, lines) if lines else None


def _lines_that_fit(lines: Sequence[str]) -> int:
    """Count the first lines that fit in half of a fold."""
    sizes = accumulate(len(line) + 4 for line in lines)  # 4 for the indent and a CRLF
    return sum(size <= _ROOM_FOR_A_FOLD // 2 for size in sizes)
