"""The verdicts of a run as JSON, JUnit XML and Markdown."""

import re
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalset._base.markdown import code_block, code_span, escape_markdown
from evalset._base.text import one_line, pluralize
from evalset._features.gate.verdicts import CaseVerdict, SetReport, Tag, not_compared_text
from evalset._features.runs.explanation import LineKind
from evalset._features.runs.results import Score
from evalset._features.runs.results_json import case_to_json
from evalset._json.values import JsonObject

JSON_VERSION = 1
_NOT_IN_XML = re.compile("[\ufffe\uffff]")  # `one_line` replaces the other such characters
_MAX_EXPLAINED = 50  # in Markdown, which has a size limit wherever it is posted
_DIFF_SIGNS = {LineKind.EXPECTED: "-", LineKind.ACTUAL: "+"}
_JUNIT_COUNTS = {
    "tests": "testcase",
    "failures": "failure",
    "errors": "error",
    "skipped": "skipped",
}


def _set_notes(report: SetReport) -> list[str]:
    results = report.results
    return [*results.notes, *results.metric_notes(), *report.count_lines(), report.summary()]


# JSON


def report_to_json(report: SetReport) -> JsonObject:
    results = report.results
    return {
        "version": JSON_VERSION,
        "file": report.file,
        "setId": str(report.header.get("id", "")),
        "setName": str(report.header.get("name", "")),
        "mean": results.mean,
        "change": report.change.points,
        "compared": report.change.cases,
        "failures": list(report.failures),
        "notes": results.notes,
        "removed": list(report.removed),
        "mismatches": [{"kind": kind.value, "name": name} for kind, name in report.mismatches],
        "missableDrop": report.missable_drop,
        "evaluators": [_evaluator_json(total) for total in results.evaluators],
        "cases": [_verdict_json(verdict) for verdict in report.verdicts],
    }


def _evaluator_json(total: Score) -> JsonObject:
    return {
        "id": total.evaluator,
        "name": total.name,
        "mean": total.value,
        "metric": total.metric.title if total.metric else "mean",
        "scale": "guessed" if total.guessed_maximum else "known",
        "judgeModel": total.judge_model or None,
    }


def _verdict_json(verdict: CaseVerdict) -> JsonObject:
    written = case_to_json(verdict.result)
    if Tag.FLAKY in verdict.tags:
        written["flaky"] = True
    written["tags"] = [str(tag) for tag in verdict.tags]
    written["failure"] = verdict.failure or None
    return written


# JUnit


def junit_text(reports: Sequence[SetReport], notes: Sequence[str]) -> str:
    root = Element("testsuites", name="evalset")
    for report in reports:
        root.append(_test_suite(report, notes))
    for element in (root, *root):  # the root, and each suite in it
        for attribute, tag in _JUNIT_COUNTS.items():
            count = len(list(element.iter(tag)))
            element.set(attribute, str(count))
    indent(root)
    text = _NOT_IN_XML.sub("\ufffd", tostring(root, encoding="unicode"))
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{text}\n'


def _test_suite(report: SetReport, notes: Sequence[str]) -> Element:
    file = one_line(report.file)
    suite = Element("testsuite", name=file)
    names = _distinct_names([verdict.result.case.label for verdict in report.verdicts])
    for name, verdict in zip(names, report.verdicts, strict=True):
        _add_verdict(SubElement(suite, "testcase", name=name, classname=file), verdict, report)
    for name in _distinct_names(report.not_run):
        case = SubElement(suite, "testcase", name=name, classname=file)
        SubElement(case, "error", message=one_line(report.failures[0]))
    if report.strict_failure:
        case = SubElement(suite, "testcase", name="(the baseline is up to date)", classname=file)
        SubElement(case, "failure", message=one_line(report.strict_failure))
    lines = [*notes, *(f"removed: {name}" for name in report.removed), *_set_notes(report)]
    SubElement(suite, "system-out").text = "\n".join(map(one_line, lines))
    if report.failures:
        SubElement(suite, "system-err").text = "\n".join(map(one_line, report.failures))
    return suite


def _distinct_names(labels: Sequence[str]) -> list[str]:
    """Number repeated names, since GitLab shows only the first test with a name."""
    names = [_NOT_IN_XML.sub("\ufffd", one_line(label)) for label in labels]
    taken = set(names)
    last_numbers: dict[str, int] = {}
    distinct = []
    for name in names:
        number = last_numbers.get(name, 0) + 1
        while number > 1 and f"{name} ({number})" in taken:
            number += 1
        last_numbers[name] = number
        distinct.append(name if number == 1 else f"{name} ({number})")
    return distinct


def _add_verdict(case: Element, verdict: CaseVerdict, report: SetReport) -> None:
    status = one_line(verdict.status)
    text = "\n".join([status, *(line.text for line in report.explain(verdict))])
    if verdict.failure:
        SubElement(case, "failure", message=status).text = text
    elif verdict.result.outcome.score is None:
        SubElement(case, "skipped", message=status).text = text
    elif verdict.is_notable:
        SubElement(case, "system-out").text = text


# Markdown


def markdown_text(reports: Sequence[SetReport], notes: Sequence[str]) -> str:
    if any(report.failures for report in reports):
        state = "✗ failed"
    elif any(report.is_gated for report in reports):
        state = f"✓ passed{_gaps_clause(reports)}"
    else:
        state = "none was asked for"
    blocks = [f"# Evaluation gate: {state}", *map(escape_markdown, notes)]
    for report in reports:
        blocks += _set_blocks(report)
    return "\n\n".join(blocks) + "\n"


def _gaps_clause(reports: Sequence[SetReport]) -> str:
    """Write the words that follow "passed" if the gate did not cover everything."""
    gaps = []
    not_compared = not_compared_text(reports)
    if not_compared:
        gaps.append(not_compared)
    left_out = sum(report.left_out for report in reports)
    if left_out:
        gaps.append(f"{pluralize(left_out, 'case')} not run")
    if not gaps:
        return ""
    return f", but not everything was compared: {', '.join(gaps)}"


def _set_blocks(report: SetReport) -> Iterator[str]:
    """Write a set's Markdown. Users' text is written as code, so it makes no link or @mention."""
    yield f"## {'✗ ' if report.failures else ''}{code_span(report.file)}"
    lines = [*(f"✗ {failure}" for failure in report.failures), *_set_notes(report)]
    yield code_block("\n".join(map(one_line, lines)), "text")
    notable = report.notable()
    for verdict in notable[:_MAX_EXPLAINED]:
        yield f"### {verdict.sign} {code_span(verdict.result.case.label)}"
        lines = [f"  {one_line(verdict.status)}"]
        for line in report.explain(verdict):
            lines.append(f"{_DIFF_SIGNS.get(line.kind, ' ')} {line.text}")
        yield code_block("\n".join(lines), "diff")
    unexplained = notable[_MAX_EXPLAINED:]
    if unexplained:
        yield "### More cases"
        yield "\n".join(
            f"- {each.sign} {code_span(each.result.case.label)}: {escape_markdown(each.status)}"
            for each in unexplained
        )
    if report.removed:
        yield "### Removed cases"
        yield "\n".join(f"- {code_span(name)}" for name in report.removed)
