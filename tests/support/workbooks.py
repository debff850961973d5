"""Small .xlsx files, written by hand."""

import io
import zipfile
from datetime import date
from xml.sax.saxutils import escape

MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
DATE_STYLE = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'


def sheet(*rows, merged=()):
    cells = "".join(
        f'<row r="{number}">'
        + "".join(_cell(f"{chr(65 + at)}{number}", value) for at, value in enumerate(row))
        + "</row>"
        for number, row in enumerate(rows, 1)
    )
    ranges = "".join(f'<mergeCell ref="{each}"/>' for each in merged)
    return f"<sheetData>{cells}</sheetData><mergeCells>{ranges}</mergeCells>"


def _cell(place, value):
    if value is None:
        return ""
    if isinstance(value, str):
        return f'<c r="{place}" t="inlineStr"><is><t>{escape(value)}</t></is></c>'
    if isinstance(value, date):
        return f'<c r="{place}" s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
    kind = "b" if isinstance(value, bool) else "n"
    return f'<c r="{place}" t="{kind}"><v>{value + 0}</v></c>'


def workbook(hidden=(), shared_text="", **sheets):
    listed = "".join(
        f'<sheet name="{name}" sheetId="{at}" r:id="{name}" '
        f'state="{"hidden" if name in hidden else "visible"}"/>'
        for at, name in enumerate(sheets, 1)
    )
    book = f'<workbook {MAIN} xmlns:r="{OFFICE}"><sheets>{listed}</sheets></workbook>'
    parts = {
        "_rels/.rels": _links({"book": "xl/workbook.xml"}, "officeDocument"),
        "xl/workbook.xml": book,
        "xl/_rels/workbook.xml.rels": _links(
            {name: f"worksheets/{name}.xml" for name in sheets}, "worksheet"
        ),
        "xl/styles.xml": f"<styleSheet {MAIN}>{DATE_STYLE}</styleSheet>",
        "xl/sharedStrings.xml": f"<sst {MAIN}><si><t>{shared_text}</t></si></sst>",
    }
    for name, content in sheets.items():
        parts[f"xl/worksheets/{name}.xml"] = f"<worksheet {MAIN}>{content}</worksheet>"
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, text in parts.items():
            archive.writestr(name, text)
    return data.getvalue()


def _links(targets, kind):
    links = (
        f'<Relationship Id="{key}" Type="{OFFICE}/{kind}" Target="{target}"/>'
        for key, target in targets.items()
    )
    return f"<Relationships>{''.join(links)}</Relationships>"
