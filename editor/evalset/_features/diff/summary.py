"""A review as Markdown, to paste into a pull request.

Users' text appears only in code spans and blocks, where it cannot be markup, a link or a mention.
"""

from collections.abc import Iterator, Sequence
from itertools import islice

from evalset._base.markdown import code_block, code_span
from evalset._base.text import one_line, pluralize, shorten
from evalset._features.diff.changes import Row
from evalset._features.diff.losses import loss_text
from evalset._features.diff.report import outcome, scope_note, sides
from evalset._features.diff.review import Baseline, ReviewedSet
from evalset._features.diff.sets import SetDiff
from evalset._model.messages import Remark

# GitHub refuses a description of more than 65,536 characters.
_ROOM_FOR_DETAILS = 30_000
_CASES_LISTED = 100
_CHANGES_LISTED = 10
_LINES_OF_A_CHANGE = 30


def summary(sets: Sequence[ReviewedSet], baseline: Baseline) -> str:
    differing = [reviewed for reviewed in sets if not reviewed.is_same]
    against = _code(baseline.revision) if baseline.kind == "git" else str(baseline)
    verdict = f"{len(differing):,} with differences" if differing else "no difference"
    lines = ["## Evaluation set review", ""]
    lines.append(f"{pluralize(len(sets), 'set')} compared with {against}: {verdict}.")
    skipped = {each.diff.why_skipped for each in sets if each.diff} - {""}
    lines.append(scope_note(", ".join(_code(each, 300) for each in sorted(skipped)[:3])))
    for reviewed in sets:
        diff = reviewed.diff
        if reviewed.is_same and diff and not diff.is_across:
            continue
        lines += ["", f"### {_code(reviewed.name)}", ""]
        if diff is None:
            lines.append(f"Not compared: {_code(reviewed.remark, 300)}")
            continue
        lines += _set_lines(reviewed, diff)
        lines += _details(diff, _ROOM_FOR_DETAILS // max(len(differing), 1))
    return "\n".join(lines) + "\n"


def _code(text: str, length: int = 120) -> str:
    return code_span(shorten(text, length))


def _set_lines(reviewed: ReviewedSet, diff: SetDiff) -> Iterator[str]:
    sentences = []
    if reviewed.remark:
        words, _, old_name = reviewed.remark.partition(" from ")
        sentences.append(words.capitalize() + (f" from {_code(old_name)}" if old_name else ""))
    if diff.is_across:
        sentences.append(f"Converted from {diff.earlier.format} to {diff.later.format}")
        cases_differ = any(c.changes or not (c.before and c.after) for c in diff.cases)
        if not (diff.changed or diff.files or cases_differ):
            sentences[-1] += ", with no difference in behaviour"
    yield ". ".join([*sentences, f"Cases: {diff.tally()}."])
    if not diff.is_same:
        yield ""
    if diff.files:
        yield "- Files"
        yield from _points(diff.files, ())
    if diff.changed or diff.losses:
        yield "- The set's own keys"
        yield from _points(diff.changed, diff.losses)
    differing = diff.differing
    for case in differing[:_CASES_LISTED]:
        yield f"- {_code(case.case.label)}: **{outcome(case)}**"
        yield from _points(case.changed, case.losses)
    if len(differing) > _CASES_LISTED:
        yield f"- and {pluralize(len(differing) - _CASES_LISTED, 'more case')}"


def _points(rows: Sequence[Row], losses: Sequence[Remark]) -> Iterator[str]:
    points = [f"{row.change.kind}: {_code(str(row.place))}" for row in rows if row.change]
    points += [f"lost: {_code(loss_text(loss), 200)}" for loss in losses]
    yield from (f"  - {point}" for point in points[:_CHANGES_LISTED])
    if len(points) > _CHANGES_LISTED:
        yield f"  - and {len(points) - _CHANGES_LISTED:,} more"


def _details(diff: SetDiff, room: int) -> list[str]:
    lines = []
    for line in _diff_lines(diff):
        if (room := room - len(line) - 1) < 0:
            lines.append("… truncated; evalset diff shows everything")
            break
        lines.append(line)
    if not lines:
        return []
    opening = "<details><summary>Before and after</summary>"
    return ["", opening, "", code_block("\n".join(lines), "diff"), "", "</details>"]


def _diff_lines(diff: SetDiff) -> Iterator[str]:
    cases = ((each.case.label, each.changed) for each in diff.differing)
    for name, rows in (("files", diff.files), ("the set", diff.changed), *cases):
        for row in rows:
            yield one_line(f"@@ {shorten(name)}: {shorten(str(row.place), 120)} @@")
            lines = list(islice(sides(row, colour=True), _LINES_OF_A_CHANGE + 1))
            for line in lines[:_LINES_OF_A_CHANGE]:
                yield shorten("".join(text for text, _ in line), 600)
            if len(lines) > _LINES_OF_A_CHANGE:
                yield "  …"
