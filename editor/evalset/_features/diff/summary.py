"""A review's summary, short enough for the description of a pull request."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import accumulate, chain, islice, zip_longest
from textwrap import wrap
from typing import NamedTuple

from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.changes import Place, Row
from evalset._features.diff.losses import loss_text
from evalset._features.diff.report import outcome, scope_note, sides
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
    fold: Callable[[], Folded | None]


@dataclass
class _SetSummary:
    """A set, and as much of it as there is room for."""

    head: list[Block]
    entries: list[_SummaryEntry]
    total: int  # of the entries, with those that are never listed
    listed: list[list[Block]] = field(default_factory=list)

    def blocks(self) -> Iterator[Block]:
        yield from chain(self.head, *self.listed)
        if more := self.total - len(self.listed):
            yield Bullet([f"and {more:,} more" if self.listed else f"{more:,} not listed"])


def summary(sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings) -> str:
    return to_markdown(summary_blocks(sets, baseline, accepted))


def summary_blocks(
    sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings
) -> list[Block]:
    """The room goes to what is accepted, each set's verdict, the cases, and then their text."""
    blocks = _opening(sets, baseline, accepted)
    shown = [each for each in sets if not each.is_same or each.is_across]
    room = _ROOM - markdown_size(blocks)
    sections: dict[ReviewedSet, _SetSummary] = {}
    for reviewed in sorted(shown, key=lambda each: each.is_same):
        section = _section(reviewed)
        if (size := markdown_size(section.head) + _ROOM_FOR_A_NOTE) > room:
            break
        room -= size
        sections[reviewed] = section
    more = len(shown) - len(sections)
    if not _fill(list(sections.values()), room) or more:
        blocks.append(Text(_SHORTENED))
    blocks += chain.from_iterable(sections[each].blocks() for each in shown if each in sections)
    return [*blocks, Heading(3, f"And {pluralize(more, 'more set')}")] if more else blocks


def _fill(sections: Sequence[_SetSummary], room: int) -> bool:
    """The sets take turns, so that a large one leaves room for the others. True if all fits."""
    turns = zip_longest(*([(each, entry) for entry in each.entries] for each in sections))
    listed = []
    for section, entry in filter(None, chain.from_iterable(turns)):
        if (room := room - markdown_size(entry.bullets)) < 0:
            return False
        section.listed.append(blocks := entry.bullets.copy())
        listed.append((blocks, entry))
    for blocks, entry in listed:
        if fold := entry.fold():
            if (room := room - markdown_size([fold])) < 0:
                return False
            blocks.append(fold)
    return all(len(each.listed) == each.total for each in sections)


def _code(text: str, length: int = 120) -> Code:
    return Code(shorten(text, length))


def _opening(sets: Sequence[ReviewedSet], baseline: Baseline, accepted: Weakenings) -> list[Block]:
    differing = sum(not reviewed.is_same for reviewed in sets)
    against = _code(baseline.revision) if baseline.kind == "git" else str(baseline)
    verdict = f"{differing:,} with differences" if differing else "no difference"
    if accepted and not differing:
        verdict = "only the baseline differs"
    skipped = ", ".join(sorted({each.diff.why_skipped for each in sets if each.diff} - {""})[:3])
    start, reason, end = scope_note(skipped).partition(skipped or "\n")
    return [
        Heading(2, "Evaluation set review"),
        *_accepted_blocks(accepted),
        Text([f"{pluralize(len(sets), 'set')} compared with ", against, f": {verdict}."]),
        Text([start, _code(reason, 900), end] if skipped else [start]),
    ]


def _accepted_blocks(accepted: Weakenings) -> Iterator[Block]:
    if not accepted:
        return
    yield Heading(3, "What this change accepts")
    for kind, group in accepted.items():
        yield Bullet([Strong(kind.headline(len(group)))])
        for each in group[:_ACCEPTED_LISTED]:
            pieces: list[str] = [_code(each.name, 60)]
            if each.set not in ("", each.name):
                pieces += [" in ", _code(each.set, 80)]
            if each.detail:
                pieces += [": ", _code(each.detail)]
            yield Bullet(pieces, 1)
        if len(group) > _ACCEPTED_LISTED:
            yield Bullet([f"and {len(group) - _ACCEPTED_LISTED:,} more"], 1)
    yield Heading(3, "All differences")


def _section(reviewed: ReviewedSet) -> _SetSummary:
    heading, diff = Heading(3, _code(reviewed.name)), reviewed.diff
    if diff is None:
        return _SetSummary([heading, Text(["Not compared: ", _code(reviewed.remark, 300)])], [], 0)
    entries = [
        _SummaryEntry([Bullet([title]), *_points(rows, losses)], partial(_before_and_after, rows))
        for title, rows, losses in (
            ("Files", diff.files, ()),
            ("The set's own keys", diff.changed, diff.losses),
        )
        if rows or losses
    ]
    total = len(entries) + len(cases := diff.differing)
    for case in cases[:_CASES_LISTED]:
        bullet = Bullet([_code(case.case.label), ": ", Strong(outcome(case))])
        points = _points(case.changed, case.losses)
        entries.append(_SummaryEntry([bullet, *points], partial(_case_fold, diff, case)))
    return _SetSummary([heading, Text(list(_set_verdict(reviewed, diff)))], entries, total)


def _set_verdict(reviewed: ReviewedSet, diff: SetDiff) -> Iterator[str]:
    if reviewed.remark:
        words, _, old_name = reviewed.remark.partition(" from ")
        yield words.capitalize()
        yield from (" from ", _code(old_name), ". ") if old_name else (". ",)
    if diff.is_across:
        yield f"Converted from {diff.earlier.format} to {diff.later.format}"
        cases_differ = any(c.changes or not (c.before and c.after) for c in diff.cases)
        is_same = not (diff.changed or diff.files or cases_differ)
        yield ", with no difference in behaviour. " if is_same else ". "
    yield f"Cases: {diff.tally()}."


def _points(rows: Sequence[Row], losses: Sequence[Remark]) -> list[Bullet]:
    points = [[f"{row.change.kind}: ", _code(str(row.place))] for row in rows if row.change]
    points += [["lost: ", _code(loss_text(loss), 200)] for loss in losses]
    if (more := len(points) - _CHANGES_LISTED) > 0:
        points[_CHANGES_LISTED:] = [[f"and {more:,} more"]]
    return [Bullet(point, 1) for point in points]


def _case_fold(diff: SetDiff, case: CaseDiff) -> Folded | None:
    if case.before and case.after:
        return _before_and_after(case.changed)
    names = Place("case", field="name"), Place("case", field="id")
    rows = case_rows(case.case.node, diff.later if case.after else diff.earlier)
    texts = row_lines(row for row in rows if row.place not in names)
    lines = [line for text in texts for line in _wrapped(text.removeprefix("  "))]
    return _fold("The new case" if case.after else "The case as it was", "text", lines)


def _wrapped(line: str) -> list[str]:
    if len(line) <= _WIDTH:
        return [line]
    margin = " " * min(len(line) - len(line.lstrip()) + 4, _WIDTH // 2)
    line = shorten(line, _LONGEST_LINE)
    return wrap(line, _WIDTH, subsequent_indent=margin, break_on_hyphens=False)


def _before_and_after(rows: Sequence[Row]) -> Folded | None:
    lines = []
    for row in rows:
        lines.append(one_line(f"@@ {shorten(str(row.place), 120)} @@"))
        found = list(islice(sides(row, colour=True), _LINES_OF_A_CHANGE + 1))
        texts = ("".join(text for text, _ in line) for line in found[:_LINES_OF_A_CHANGE])
        lines += (shorten(text, _LONGEST_LINE) for text in texts)
        if len(found) > _LINES_OF_A_CHANGE:
            lines.append("  …")
    return _fold("Before and after", "diff", lines)


def _fold(title: str, language: str, lines: list[str]) -> Folded | None:
    """A long one loses its middle: the prompt and the expectation are at the end."""
    head, tail = _lines_that_fit(lines), _lines_that_fit(lines[::-1])
    if (skipped := len(lines) - head - tail) > 1:
        lines = [*lines[:head], f"… {skipped:,} lines are left out …", *lines[head + skipped :]]
    return Folded(title, language, lines) if lines else None


def _lines_that_fit(lines: Sequence[str]) -> int:
    sizes = accumulate(len(line) + 4 for line in lines)
    return sum(size <= _ROOM_FOR_A_FOLD // 2 for size in sizes)
