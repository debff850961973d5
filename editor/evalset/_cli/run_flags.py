"""The flags of `evalset run`, and the mistakes in them that are refused before anything runs."""

import argparse
import math
import os
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from evalset._base.errors import EvalSetError, os_errors
from evalset._cli.console import STDIN, print_message
from evalset._cli.output import add_output_flag, has_content, require_output_file
from evalset._document.document import Document
from evalset._document.state import MAX_CASES

_MAX_REPEATS = 1_000
_MAX_RETRIES = 100
_MAX_DIGITS = 9  # `int` raises on a very long text


def add_flags(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths",
        metavar="PATH",
        nargs="+",
        help="a set inside its agent's project, or a folder of sets",
    )
    add = parser.add_argument_group("what to run").add_argument
    add("--case", metavar="NAME_OR_ID", action="append", help="run only this case; can be repeated")
    add(
        "--failed",
        action="store_true",
        help="run only the cases that did not score 100 in their last run on this machine",
    )
    add(
        "--rescore",
        action="store_true",
        help="do not call the agent: score each case's last answer on this machine again",
    )
    add(
        "--evaluator",
        metavar="ID",
        action="append",
        help="use only this evaluator; can be repeated",
    )
    add(
        "--no-judges",
        action="store_true",
        help="leave out UiPath's LLM judges; a custom evaluator stays, even if it calls an LLM",
    )
    add(
        "--repeat",
        metavar="N",
        type=_parse_count,
        help=f"run each case N times (up to {_MAX_REPEATS:,}), to find flaky cases, which pass"
        " only sometimes",
    )
    add(
        "--entrypoint",
        metavar="NAME",
        help="the agent's entry point; needed if the project has several and the set names none",
    )
    add(
        "--workers",
        metavar="N",
        type=_parse_count,
        default=1,
        help="run N cases at the same time; by default, 1",
    )
    add(
        "--timeout",
        metavar="SECONDS",
        type=_parse_seconds,
        help="stop a case that takes longer, and count it as crashed; by default, no limit",
    )
    add(
        "--runner-arg",
        metavar="ARG",
        action="append",
        help="pass the one word ARG to uipath eval; repeat the option for each word",
    )
    add_judge_flags(parser, "run UiPath's judges and simulation on this model, without a login")
    add = parser.add_argument_group("gates").add_argument
    add(
        "--baseline",
        metavar="FILE",
        type=Path,
        help="fail if a case scores lower than in FILE, which --save-baseline wrote",
    )
    add(
        "--retries",
        metavar="N",
        type=_parse_count,
        help="with --baseline, run a case that scores lower again, up to N times, to tell chance"
        " from a regression; 20 is a good number",
    )
    add(
        "--strict",
        action="store_true",
        help="with --baseline, also fail if a set, a case or an evaluator was added, edited or"
        " removed since the baseline was saved",
    )
    add(
        "--tolerance",
        metavar="N",
        type=parse_score,
        help="with --baseline, allow a case to drop by up to N points; by default, 0",
    )
    add(
        "--min-case-score",
        metavar="N",
        type=parse_score,
        help="fail if any case scores under N of 100, also a new case or a known failure",
    )
    add(
        "--min-score", metavar="N", type=parse_score, help="fail if a set's score is under N of 100"
    )
    output = parser.add_argument_group("output")
    add = output.add_argument
    add(
        "--save-baseline",
        metavar="FILE",
        type=Path,
        help="write the scores to FILE, for --baseline; not with --case or --failed",
    )
    add(
        "--update-baseline",
        metavar="FILE",
        type=Path,
        help="run only new and edited cases, and those of --case; put their scores into FILE, and"
        " drop removed cases from it",
    )
    add("--junit", metavar="FILE", type=Path, help="write a JUnit XML report")
    add("--markdown", metavar="FILE", type=Path, help="write a Markdown report")
    add("--json", action="store_true", help="print JSON, not a table")
    add_output_flag(output, "paths")
    add(
        "--report",
        action="store_true",
        help="report the run to Studio Web; needs UIPATH_PROJECT_ID; not with --repeat",
    )


def add_judge_flags(parser: argparse.ArgumentParser, purpose: str) -> None:
    add = parser.add_argument_group("your own model").add_argument
    add("--judge-model", metavar="NAME", help=purpose)
    add(
        "--base-url",
        metavar="URL",
        default="",
        help="the OpenAI-compatible server of that model; an API key is sent only if it is set up"
        " for this URL",
    )


def parse_score(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) <= 100:
            return float(text)
    raise argparse.ArgumentTypeError("it must be a number from 0 to 100")


def _parse_count(text: str) -> int:
    if not text.isdecimal() or len(text) > _MAX_DIGITS or int(text) == 0:
        raise argparse.ArgumentTypeError("it must be a whole number, 1 or more")
    return int(text)


def _parse_seconds(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError("it must be a number of seconds, over 0")


def check_flags(arguments: argparse.Namespace) -> None:
    if STDIN in arguments.paths:
        raise EvalSetError("a run needs the set's path, to find its agent and evaluators")
    if arguments.tolerance is not None and not arguments.baseline:
        raise EvalSetError("--tolerance needs --baseline; without one, use --min-case-score")
    if arguments.save_baseline and (arguments.case or arguments.failed):
        raise EvalSetError("a baseline must have every case; save it without --case and --failed")
    _check_baseline_flags(arguments)
    repeat = arguments.repeat or 1
    if repeat > _MAX_REPEATS:
        raise EvalSetError(f"--repeat is over the limit of {_MAX_REPEATS:,}")
    if repeat > 1 and arguments.report:
        raise EvalSetError("Studio Web would get each repeat as a new case; drop one of the flags")
    if arguments.rescore and repeat > 1:
        raise EvalSetError("--rescore scores the runs that there were; leave out --repeat")
    if arguments.rescore and arguments.report:
        raise EvalSetError(
            "Studio Web would take the old answers for a new run; leave out --report"
        )
    if arguments.judge_model and arguments.report:
        raise EvalSetError(
            "Studio Web would name the wrong model as the judge; leave out --judge-model"
        )
    warn_if_fraction("--min-score", arguments.min_score)
    warn_if_fraction("--min-case-score", arguments.min_case_score)


def _check_baseline_flags(arguments: argparse.Namespace) -> None:
    if arguments.strict and not arguments.baseline:
        raise EvalSetError("--strict needs --baseline")
    if arguments.update_baseline:
        others = ("baseline", "save-baseline", "failed", "report")
        _refuse_combination(arguments, "--update-baseline", others)
    if arguments.retries:
        if not arguments.baseline:
            raise EvalSetError("--retries needs --baseline; without one, use --repeat")
        if arguments.retries > _MAX_RETRIES:
            raise EvalSetError(f"--retries is over the limit of {_MAX_RETRIES}")
        _refuse_combination(arguments, "--retries", others=("save-baseline", "rescore", "report"))


def _refuse_combination(arguments: argparse.Namespace, flag: str, others: Sequence[str]) -> None:
    for other in others:
        if getattr(arguments, other.replace("-", "_")):
            raise EvalSetError(f"{flag} cannot be combined with --{other}; leave one of them out")


def accepting_command(arguments: argparse.Namespace, *, is_filtered: bool) -> str:
    """Write the command that updates this run's baseline.

    `is_filtered` says that the baseline was saved without some evaluators.
    """
    words = ["evalset", "run", *arguments.paths, "--update-baseline", arguments.baseline.as_posix()]
    if arguments.entrypoint:
        words += ["--entrypoint", arguments.entrypoint]
    if arguments.judge_model:
        words += ["--judge-model", arguments.judge_model]
    if arguments.base_url:
        words += ["--base-url", arguments.base_url]
    if arguments.timeout:
        words += ["--timeout", f"{arguments.timeout:g}"]
    if is_filtered:
        words += _repeated_flag("--evaluator", arguments.evaluator)
    words += _repeated_flag("--runner-arg", arguments.runner_arg)
    if arguments.no_judges and is_filtered:
        words.append("--no-judges")
    return subprocess.list2cmdline(words)  # double quotes, which every shell reads


def _repeated_flag(flag: str, values: Sequence[str] | None) -> list[str]:
    words = []
    for value in values or ():
        if value:
            words += [flag, value]
    return words


def warn_if_fraction(flag: str, score: float | None) -> None:
    if score and score <= 1:  # UiPath writes v1 scores as 0 to 1
        print_message(f"note: scores are 0 to 100; for {score:.0%}, give {flag} {score * 100:g}")


def check_against_sets(arguments: argparse.Namespace, documents: Sequence[Document]) -> None:
    """Refuse the flags that do not suit these sets, and output files that cannot be written."""
    for document in documents:
        if len(document.cases) * (arguments.repeat or 1) > MAX_CASES and not arguments.case:
            raise document.error(f"--repeat makes more runs than the limit of {MAX_CASES:,}")

    used_files = set()
    for document in documents:
        for path in (document.path, *document.workspace.evaluator_files()):
            if path:
                used_files.add(_identity(path))
    _reserve_output(arguments.save_baseline or arguments.update_baseline, used_files)
    # --save-baseline may replace the file of --baseline, but the outputs below must not.
    if arguments.baseline:
        used_files.add(_identity(arguments.baseline))
    for path in (arguments.junit, arguments.markdown, arguments.output_file):
        _reserve_output(path, used_files)

    _require_report_file(arguments.junit, ".xml")
    _require_report_file(arguments.markdown, ".md")
    if arguments.save_baseline:
        from evalset._features.gate.baseline_file import require_replaceable

        require_replaceable(arguments.save_baseline)


def _reserve_output(path: Path | None, used_files: set[object]) -> None:
    """Check an output file, and create its folder now, so that saving cannot fail after a run."""
    if path is None:
        return
    if _identity(path) in used_files:
        raise EvalSetError("this run already uses it; give another file", file=str(path))
    with os_errors("write it", path):
        path.parent.mkdir(parents=True, exist_ok=True)
    require_output_file(path)
    used_files.add(_identity(path))


def _require_report_file(path: Path | None, suffix: str) -> None:
    """Refuse to replace a JSON file, which may be a set, a baseline or the agent's settings."""
    if path and path.suffix.lower() == ".json" and has_content(path):
        message = f"it is not a report, so it is kept; give a name that ends in {suffix}"
        raise EvalSetError(message, file=str(path))


def _identity(path: Path) -> object:
    """Return a value that is the same for every name of a file.

    A real path is not enough, because on macOS it can still differ in case.
    """
    with suppress(OSError):
        status = os.stat(path)
        if status.st_ino:  # Some network drives give every file the number 0.
            return status.st_dev, status.st_ino
    return os.path.normcase(os.path.realpath(path))
