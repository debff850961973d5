"""A comparison for scripts, as `evalset diff --json` prints it."""

from evalset._features.diff.changes import Change
from evalset._features.diff.report import scope_note
from evalset._features.diff.sets import SetDiff
from evalset._json.values import ABSENT, JsonObject


def as_json(diff: SetDiff) -> JsonObject:
    return {
        "same": diff.is_same,
        "formats": [diff.earlier.format, diff.later.format],
        "set": list(map(_change_json, diff.changes)),
        "cases": [
            {
                "id": case.case.id,
                "name": case.case.name,
                "status": case.status,
                "changes": list(map(_change_json, case.changes)),
            }
            for case in diff.differing
        ],
        "files": [_change_json(row.change) for row in diff.files if row.change],
        "ignored": sorted(diff.ignored),
        "scope": scope_note(diff.why_skipped),
    }


def _change_json(change: Change) -> JsonObject:
    section, turn, field, owners = change.place
    sides = {"before": change.before, "after": change.after}
    return {
        "kind": change.kind,
        "section": section,
        "turn": turn,
        "field": field or None,
        "evaluators": [owner or None for owner in owners],
        **{side: value for side, value in sides.items() if value is not ABSENT},
    }
