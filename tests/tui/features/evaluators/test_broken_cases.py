from evalset._json.values import set_at, walk
from support.driver import via_palette
from support.files import legacy_case, legacy_set, v1_case, v1_set, write_json

CALL = {"name": "t", "args": {}, "output": ""}
CRITERIA = {
    "contains": {"searchText": "x"},
    "exact-match": {"expectedOutput": {"n": 1}},
    "tool-call-order": {"toolCallsOrder": ["t"]},
    "tool-call-args": {"toolCalls": [CALL]},
    "tool-call-count": {"toolCallsCount": {"t": ["=", 1]}},
    "tool-call-output": {"toolOutputs": [CALL]},
}
BEHAVIOR = {"function": "f", "arguments": {"args": []}, "then": [{"type": "raise", "value": {}}]}
CASES = {
    "legacy": legacy_case(prompt=None, simulateTools=True, toolsToSimulate=[{"name": "t"}]),
    "v1": v1_case(
        inputs={},
        evaluationCriterias=CRITERIA,
        mockingStrategy={"type": "mockito", "behaviors": [BEHAVIOR]},
        inputMockingStrategy={"prompt": "p", "model": {"model": "m"}},
    ),
}


async def test_a_wrong_type_anywhere_leaves_both_tabs_working(editor, format, tmp_path):
    for kind in CRITERIA:
        raw = {"version": "1.0", "id": kind, "evaluatorTypeId": f"uipath-{kind}"}
        write_json(tmp_path / f"project/evaluators/{kind}.json", raw | {"evaluatorConfig": 3})
    good = CASES[format]
    cases = [
        set_at(good, path, wrong)
        for path, _ in walk(good)
        for wrong in (None, 3, "x", [None], {"a": []})
    ]
    make = legacy_set if format == "legacy" else v1_set
    async with editor(make(*cases, evaluatorRefs=list(CRITERIA)[::-1])) as ui:
        for case in ui.document.cases:
            ui.session.select(case.key)
            for tab in ("simulation", "evaluators"):
                rows = ui.session.tabs[tab].rows(ui.session)
                assert rows and all(isinstance(row.text, str) for row in rows)
                assert all(isinstance(row.field().text, str) for row in rows if row.field)
        await ui.press(
            "*",
            *via_palette("derive_criteria"),
            "enter",
            "right",
            "right",
            "home",
            "d",
            "d",
            "end",
            "a",
            "escape",
        )
        while ui.document.undo():
            pass
        assert not ui.document.dirty
