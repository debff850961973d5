"""Changes outside a set's JSON: in its evaluator files, their code, and the set's encoding."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple, TypeAlias

from evalset._base.encoding import UTF8, Encoding, decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._document.document import Document
from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import MISSING, Comparison, fields_by_key
from evalset._features.diff.header_fields import BOOKKEEPING
from evalset._features.diff.sets import SetDiff
from evalset._json.parse import parse
from evalset._json.values import JsonObject, kind_of
from evalset._model.evaluators import Evaluator, code_name
from evalset._project.evaluator_code import possible_code_files
from evalset._project.workspace import Workspace

_ReadFile: TypeAlias = Callable[[Path], bytes | None]


class EvaluatorFiles:
    """One version of an evaluators folder."""

    def __init__(self, workspace: Workspace, paths: Iterable[Path], read_file: _ReadFile) -> None:
        """`paths` are all files below the folder. `read_file` returns None for a missing file."""
        folder = workspace.evaluators_folder
        assert folder is not None
        self._workspace = workspace
        self._folder = folder
        self._evaluators: list[Evaluator] = []
        self._broken: dict[str, JsonObject] = {}
        paths = sorted(paths)
        for path in paths:
            if path.parent == folder and path.match("*.json"):
                try:
                    raw = _parse_evaluator(read_file(path) or b"")
                    self._evaluators.append(Evaluator(str(raw.get("id")), path, raw))
                except EvalSetError as error:
                    self._broken[path.name] = {"stops every run": error.message}
        self._code = self._read_code([path for path in paths if path.suffix == ".py"], read_file)

    def _read_code(self, modules: list[Path], read_file: _ReadFile) -> dict[Path, JsonObject]:
        """Read the code of each custom evaluator, by the path of its JSON file.

        Its code is the file that it names, and any module that it might import.
        """
        code: dict[Path, JsonObject] = {}
        for evaluator in self._evaluators:
            if not evaluator.is_custom:
                continue
            name = code_name(evaluator.raw)
            places = possible_code_files(name, self._workspace.run_folder(), self._folder)
            data = _read_first(places, read_file) if name and name.isprintable() else None
            code[evaluator.path] = {name: _source_text(data)}
            # The modules that no evaluator names remain. They count as code of every evaluator.
            modules = [path for path in modules if path not in places]
        if not code:
            return {}
        shared = {
            path.relative_to(self._folder).as_posix(): _source_text(read_file(path))
            for path in modules
        }
        return {path: own | shared for path, own in code.items()}

    def settings(self, refs: Collection[str]) -> dict[str, JsonObject]:
        """Return each evaluator's settings and code, which is all that can change a run.

        Every broken file is included, because it stops the run even if the set does not use it.
        """
        found = dict(self._broken)
        for ref in refs:
            for number, evaluator in enumerate(self._find(ref)):  # Files that share an id all run.
                name = f"{ref} in {evaluator.path.name}" if number else ref
                found[name] = _flat_settings(evaluator) | self._code.get(evaluator.path, {})
        return found

    def _find(self, ref: str) -> list[Evaluator]:
        by_id = [each for each in self._evaluators if each.id == ref]
        if by_id:
            return by_id
        # Flow projects refer to files.
        return [each for each in self._evaluators if ref in (each.path.name, each.path.stem)]


def _read_first(paths: Iterable[Path], read_file: _ReadFile) -> bytes | None:
    for path in paths:
        data = read_file(path)
        if data is not None:
            return data
    return None


def _parse_evaluator(data: bytes) -> JsonObject:
    text, encoding = decode_json(data)
    if encoding != UTF8:
        raise EvalSetError("it is not plain UTF-8")
    raw = parse(text)
    if not isinstance(raw, dict):
        raise EvalSetError(f"its top level is {kind_of(raw)}, not an object")
    return raw


def _source_text(data: bytes | None) -> str:
    return MISSING if data is None else data.decode("utf-8", "replace").replace("\r\n", "\n")


def _flat_settings(evaluator: Evaluator) -> JsonObject:
    """Return the file's keys, with each key of its config as a setting of its own."""
    settings: JsonObject = {}
    for key, value in evaluator.raw.items():
        if value and value is evaluator.config:
            settings |= {f"{key}.{inner}": item for inner, item in value.items()}
        elif not (key in BOOKKEEPING and isinstance(value, str)):
            settings[key] = value
    for key in ("createdAt", "updatedAt"):  # A legacy evaluator needs both, in this spelling.
        if evaluator.traits.needs_timestamps and evaluator.raw.get(key) is None:
            settings[key] = MISSING
    return settings


def read_if_present(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.isfile(path) else None


def files_on_disk(folder: Path) -> list[Path]:
    return [*folder.glob("*.json"), *folder.rglob("*.py")]


class FileVersions(NamedTuple):
    """What is compared besides the JSON of the two sets."""

    earlier_encoding: Encoding
    evaluators: tuple[EvaluatorFiles, EvaluatorFiles] | None = None
    why_skipped: str = ""  # why the evaluator files cannot be compared

    def with_changes(self, diff: SetDiff, encoding: Encoding) -> SetDiff:
        """Add the changes to files to `diff`. `encoding` is that of the later set."""
        comparison = Comparison()
        refs = sorted({*diff.earlier.evaluator_ids, *diff.later.evaluator_ids})
        if (self.earlier_encoding == UTF8) != (encoding == UTF8):
            old, new = _encoding_entry(self.earlier_encoding), _encoding_entry(encoding)
            comparison.differ(Place("file", field="encoding"), old, new)
        if self.evaluators:
            old_files, new_files = self.evaluators
            olds, news = old_files.settings(refs), new_files.settings(refs)
            for name in sorted(olds.keys() | news.keys()):
                _compare_evaluator(comparison, name, olds.get(name), news.get(name))
        return diff._replace(files=comparison.rows, why_skipped=self.why_skipped if refs else "")


def _compare_evaluator(
    comparison: Comparison, name: str, old: JsonObject | None, new: JsonObject | None
) -> None:
    place = Place("evaluator", owners=(name,))
    if old is None or new is None:
        old_entry = Entry("", old) if old else None
        new_entry = Entry("", new) if new else None
        comparison.differ(place, old_entry, new_entry)
    else:
        comparison.compare(
            place, fields_by_key(old), fields_by_key(new), make_revert=lambda *_: None
        )


def _encoding_entry(encoding: Encoding) -> Entry:
    return Entry("the SDK", "reads it" if encoding == UTF8 else "refuses it: not plain UTF-8")


def versions_on_disk(before: Document, after: Document) -> FileVersions:
    """Read the evaluator files of two sets, which may each have their own folder."""
    sides = []
    for document in (before, after):
        folder = document.workspace.evaluators_folder
        if folder is None or not os.path.isdir(folder):
            name = document.path or "standard input"
            return FileVersions(before.encoding, why_skipped=f"{name} has no evaluators folder")
        sides.append(EvaluatorFiles(document.workspace, files_on_disk(folder), read_if_present))
    return FileVersions(before.encoding, (sides[0], sides[1]))
