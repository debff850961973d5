"""Importing .xlsx files."""

import io
import zipfile
from datetime import date

import pytest

from support.chats import HELLO
from support.workbooks import sheet, workbook

HEADINGS = ["Question", "Answer"]
SHEETS = workbook(
    ["Old"],
    About=sheet(["Our tests"], ["Ask the team"]),
    Old=sheet(HEADINGS, ["Old", "Older"]),
    Empty=sheet(),
    Cases=sheet(
        [None, "Title"], [], [None, *HEADINGS], [], [None, "Hi", "Hello"], merged=["B1:C1"]
    ),
)


def test_the_first_visible_sheet_with_known_headings_is_read(imported):
    assert imported(SHEETS) == (
        HELLO,
        [
            '1: other sheets are left out: "About", "Old"; --sheet chooses one',
            "1: a row above the headings is left out",
        ],
    )


def test_a_sheet_is_chosen_by_name(imported, refused):
    assert imported(SHEETS, "--sheet", "old")[0] == [["user: Old", "=>", "assistant: Older"]]
    assert 'it has "About", "Old", "Cases"' in refused(SHEETS, "--sheet", "New")


def test_numbers_and_dates_become_text_with_a_note(imported):
    answers = [249, 0.1 + 0.2, date(2026, 2, 1), "007", 0]
    rows = [[f"Is it {answer}?", answer] for answer in answers]
    cases, [note] = imported(workbook(A=sheet(HEADINGS, *rows)))
    texts = [case[-1].removeprefix("assistant: ") for case in cases]
    assert texts == ["249", "0.3", "2026-02-01", "007", "0"] and "leading zeros" in note


def test_a_merged_cell_belongs_to_each_of_its_rows(imported):
    rows = ["Chat ID", *HEADINGS], [1, "Hi", "Hello"], [None, "Hey", None], [2, "Hi", "Hello"]
    cases, _ = imported(workbook(A=sheet(*rows, merged=["A2:A3", "C2:C3", "A4:A1048576"])))
    assert cases == [["user: Hi", "assistant: Hello", "user: Hey", *HELLO[0][1:]], *HELLO]


def cells(text):
    return f"<sheetData>{text}</sheetData>"


ONE, SHARED = "<c><v>1</v></c>", '<c t="s"><v>0</v></c>'


@pytest.mark.parametrize(
    ("sheets", "limit"),
    [
        (lambda: cells(f'<row>{ONE}<c r="XFD1048576"><v>1</v></c></row>'), "2,000,000 cells"),
        (lambda: cells(f'<row>{ONE * 9000}</row><row r="999999">{ONE}</row>'), "2,000,000 cells"),
        (lambda: cells(f"<row>{SHARED * 100}</row>" * 1000), "50 MB"),
        (lambda: cells(" " * (51 << 20)), "50 MB"),
    ],
    ids=["far cell", "far row", "shared text", "spaces"],
)
def test_a_small_workbook_that_expands_hugely_is_refused(refused, monkeypatch, sheets, limit):
    data = workbook(shared_text="x" * 30_000, A=sheets())
    monkeypatch.delattr("evalset._features.importers.workbook.CalamineWorkbook")  # never reached
    assert len(data) < 100_000 and f"limit of {limit}" in refused(data)


def with_answer(cell):
    rows = sheet([*HEADINGS, "Score"], ["Hi", "Hello"], ["Bye"])
    return workbook(A=rows.replace("</row></sheetData>", f"{cell}</row></sheetData>"))


@pytest.mark.parametrize(
    "cell",
    [
        '<c r="B3" t="e"><f>X1</f><v>#N/A</v></c>',
        '<c r="B3"><f>B2</f></c>',
        '<c r="B3" t="str"><f>B2</f></c>',
        '<c r="B3"><f t="shared" si="0"/><v></v></c>',
    ],
)
def test_a_cell_without_a_value_matters_only_in_a_column_that_is_used(refused, imported, cell):
    assert refused(with_answer(cell)).startswith("3: error: in row 3, a cell has an error")
    assert len(imported(with_answer(cell.replace("B3", "C3")))[0]) == 2


@pytest.mark.parametrize(("value", "reply"), [("Ciao", ["assistant: Ciao"]), ("", [])])
def test_a_formula_gives_its_saved_value(imported, value, reply):
    cases, _ = imported(with_answer(f'<c r="B3" t="str"><f>X1</f><v>{value}</v></c>'))
    assert cases[1] == ["user: Bye", "=>", *reply]


def test_what_is_no_workbook(refused):
    with zipfile.ZipFile(other := io.BytesIO(), "w") as archive:
        archive.writestr("word/document.xml", "")
    assert "not an .xlsx workbook" in refused(other.getvalue())
    assert "cannot be read" in refused(SHEETS[:-40])
    assert "cannot be read" in refused(workbook(A="<sheetData><row>"))
    assert "it is empty" in refused(workbook(A=sheet()))
