"""Changes outside a set's JSON: in its evaluator files, their code, and the set's encoding."""

import os
from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import NamedTuple

from evalset._base.encoding import UTF8, Encoding, decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._document.document import Document
from evalset._features.diff.changes import Entry, Place
from evalset._features.diff.comparison import MISSING, Comparison, key_facts
from evalset._features.diff.header_facts import BOOKKEEPING
from evalset._features.diff.sets import SetDiff
from evalset._json.parse import parse
from evalset._json.values import JsonObject, kind_of
from evalset._model.evaluators import Evaluator, code_name
from evalset._project.evaluator_code import code_places
from evalset._project.workspace import Workspace


class EvaluatorFiles:
    """One version of an evaluators folder."""

    def __init__(
        self, workspace: Workspace, paths: Iterable[Path], read: Callable[[Path], bytes | None]
    ) -> None:
        """`paths` are all files below the folder. `read` returns None for a missing file."""
        folder, paths = workspace.evaluators_folder, sorted(paths)
        assert folder is not None
        self._evaluators: list[Evaluator] = []
        self._broken: dict[str, JsonObject] = {}
        for path in paths:
            if path.parent == folder and path.match("*.json"):
                try:
                    raw = _parse_evaluator(read(path) or b"")
                    self._evaluators.append(Evaluator(str(raw.get("id")), path, raw))
                except EvalSetError as error:
                    self._broken[path.name] = {"stops every run": error.message}

        # A custom evaluator's code is the file that it names, and any module it might import.
        self._code: dict[Path, JsonObject] = {}
        modules = [path for path in paths if path.suffix == ".py"]
        for evaluator in (each for each in self._evaluators if each.is_custom):
            name = code_name(evaluator.raw)
            places = code_places(name, workspace.run_folder(), folder)
            found = map(read, places if name and name.isprintable() else ())
            data = next((each for each in found if each is not None), None)
            self._code[evaluator.path] = {name: _source_text(data)}
            modules = [path for path in modules if path not in places]
        for path in modules if self._code else ():
            shared = {path.relative_to(folder).as_posix(): _source_text(read(path))}
            self._code = {owner: code | shared for owner, code in self._code.items()}

    def settings(self, refs: Collection[str]) -> dict[str, JsonObject]:
        """All that can change a run, by evaluator. One broken file stops it, even if unused."""
        found = dict(self._broken)
        for ref in refs:
            matches = [each for each in self._evaluators if each.id == ref] or [
                each for each in self._evaluators if ref in (each.path.name, each.path.stem)
            ]  # Flow projects refer to files
            for number, each in enumerate(matches):  # files that share an id all run
                name = f"{ref} in {each.path.name}" if number else ref
                found[name] = _flat_settings(each) | self._code.get(each.path, {})
        return found


def _parse_evaluator(data: bytes) -> JsonObject:
    text, encoding = decode_json(data)
    if encoding != UTF8:
        raise EvalSetError("it is not plain UTF-8")
    if not isinstance(raw := parse(text), dict):
        raise EvalSetError(f"its top level is {kind_of(raw)}, not an object")
    return raw


def _source_text(data: bytes | None) -> str:
    return MISSING if data is None else data.decode("utf-8", "replace").replace("\r\n", "\n")


def _flat_settings(evaluator: Evaluator) -> JsonObject:
    settings: JsonObject = {}
    for key, value in evaluator.raw.items():
        if value and value is evaluator.config:
            settings |= {f"{key}.{inner}": item for inner, item in value.items()}
        elif not (key in BOOKKEEPING and isinstance(value, str)):
            settings[key] = value
    for key in ("createdAt", "updatedAt"):  # a legacy evaluator needs both, in this spelling
        if evaluator.traits.needs_timestamps and evaluator.raw.get(key) is None:
            settings[key] = MISSING
    return settings


def read_if_present(path: Path) -> bytes | None:
    return read_bytes(path) if os.path.isfile(path) else None


def files_on_disk(folder: Path) -> list[Path]:
    return [*folder.glob("*.json"), *folder.rglob("*.py")]


class FileVersions(NamedTuple):
    """What `with_changes` needs besides the two sets."""

    earlier_encoding: Encoding
    evaluators: tuple[EvaluatorFiles, EvaluatorFiles] | None = None
    why_skipped: str = ""  # why the evaluator files cannot be compared

    def with_changes(self, diff: SetDiff, encoding: Encoding) -> SetDiff:
        comparison = Comparison()
        refs = sorted({*diff.earlier.evaluator_ids, *diff.later.evaluator_ids})
        if (self.earlier_encoding == UTF8) != (encoding == UTF8):
            old, new = map(_encoding_entry, (self.earlier_encoding, encoding))
            comparison.differ(Place("file", field="encoding"), old, new)
        if self.evaluators:
            olds, news = (files.settings(refs) for files in self.evaluators)
            for name in sorted(olds.keys() | news.keys()):
                _compare_evaluator(comparison, name, olds.get(name), news.get(name))
        return diff._replace(files=comparison.rows, why_skipped=self.why_skipped if refs else "")


def _compare_evaluator(
    comparison: Comparison, name: str, old: JsonObject | None, new: JsonObject | None
) -> None:
    place = Place("evaluator", owners=(name,))
    if old is None or new is None:
        comparison.differ(place, Entry("", old) if old else None, Entry("", new) if new else None)
    else:
        comparison.compare(place, key_facts(old), key_facts(new), lambda *_: None)


def _encoding_entry(encoding: Encoding) -> Entry:
    return Entry("the SDK", "reads it" if encoding == UTF8 else "refuses it: not plain UTF-8")


def versions_on_disk(before: Document, after: Document) -> FileVersions:
    """For two sets that may each have their own evaluators folder."""
    sides = []
    for document in (before, after):
        folder = document.workspace.evaluators_folder
        if folder is None or not os.path.isdir(folder):
            name = document.path or "standard input"
            return FileVersions(before.encoding, why_skipped=f"{name} has no evaluators folder")
        sides.append(EvaluatorFiles(document.workspace, files_on_disk(folder), read_if_present))
    return FileVersions(before.encoding, (sides[0], sides[1]))
