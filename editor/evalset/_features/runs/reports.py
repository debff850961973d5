"""The verdicts of a run as JUnit XML and as Markdown."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalset._base.markdown import code_block, code_span, escape_markdown
from evalset._base.text import one_line
from evalset._features.runs.explanation import explain
from evalset._features.runs.gate import SetReport, Verdict

_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # `one_line` replaces the other such characters
_MAX_EXPLAINED = 50  # in Markdown, which has a size limit wherever it is posted
_DIFF_SIGNS = {"expected": "-", "actual": "+"}


def _set_notes(report: SetReport) -> list[str]:
    results = report.results
    return [*results.notes, *results.metric_notes(), *report.counts(), results.summary()]


def junit_text(reports: Sequence[SetReport], notes: Sequence[str]) -> str:
    root = Element("testsuites", name="evalset")
    for report in reports:
        file = one_line(report.file)
        suite = SubElement(root, "testsuite", name=file)
        for verdict in report.verdicts:
            name = one_line(verdict.result.case.label)
            _describe(SubElement(suite, "testcase", name=name, classname=file), verdict)
        for name in report.not_run:
            case = SubElement(suite, "testcase", name=one_line(name), classname=file)
            SubElement(case, "error", message=one_line(report.failures[0]))
        lines = [*notes, *(f"removed: {name}" for name in report.removed), *_set_notes(report)]
        SubElement(suite, "system-out").text = "\n".join(map(one_line, lines))
        if report.failures:
            SubElement(suite, "system-err").text = "\n".join(map(one_line, report.failures))
    totals = {"tests": "testcase", "failures": "failure", "errors": "error", "skipped": "skipped"}
    for element in (root, *root):
        for attribute, tag in totals.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _describe(case: Element, verdict: Verdict) -> None:
    status = one_line(verdict.status)
    text = "\n".join([status, *(line.text for line in explain(verdict.result))])
    if verdict.failure:
        SubElement(case, "failure", message=status).text = text
    elif verdict.result.outcome.score is None:
        SubElement(case, "skipped", message=status).text = text
    elif verdict.is_notable:
        SubElement(case, "system-out").text = text


def markdown_text(reports: Sequence[SetReport], notes: Sequence[str]) -> str:
    state = "✓ passed" if any(report.is_gated for report in reports) else "none was asked for"
    blocks = [f"# Evaluation gate: {'✗ failed' if any(r.failures for r in reports) else state}"]
    blocks += map(escape_markdown, notes)
    blocks += (block for report in reports for block in _set_blocks(report))
    return "\n\n".join(blocks) + "\n"


def _set_blocks(report: SetReport) -> Iterator[str]:
    """Users' text is in code, where a site makes no link or mention of it either."""
    yield f"## {'✗ ' if report.failures else ''}{code_span(report.file)}"
    lines = [*(f"✗ {failure}" for failure in report.failures), *_set_notes(report)]
    yield code_block("\n".join(map(one_line, lines)), "text")
    notable = report.notable()
    for verdict in notable[:_MAX_EXPLAINED]:
        yield f"### {verdict.sign} {code_span(verdict.result.case.label)}"
        why = (f"{_DIFF_SIGNS.get(line.kind, ' ')} {line.text}" for line in explain(verdict.result))
        yield code_block("\n".join([f"  {one_line(verdict.status)}", *why]), "diff")
    if rest := notable[_MAX_EXPLAINED:]:
        yield "### More cases"
        yield "\n".join(
            f"- {each.sign} {code_span(each.result.case.label)}: {escape_markdown(each.status)}"
            for each in rest
        )
    if report.removed:
        yield "### Removed cases"
        yield "\n".join(f"- {code_span(name)}" for name in report.removed)
