"""Refuse what `export --as yaml` and `show` write. Other importers would misread its keys."""

import re

from evalset._base.errors import EvalSetError

USE_APPLY = "write the cases as YAML, and add them with evalset apply (see evalset guide)"
_YAML = re.compile(r"(?:\s*+(?:#.*+|---))*+\s*+cases:(?:\s*+#.*+)*+\s*+[-\[]")
_SHOWN = re.compile(
    r"\s*+(?:(?:Set|Case): .*+\n(?: .*+\n|\n|Case: .*+\n)*?)?"
    r" *+(?:History|Prompt|Inputs)\n +(?:User:|Agent:|\w+: )"
)


def read(text: str, name: str) -> None:
    if _YAML.match(text):
        advice = "add them with evalset apply FILE --to SET"
        raise EvalSetError(f"these are cases as YAML, which import does not read; {advice}", line=1)
    if _SHOWN.match(text):
        raise EvalSetError(f"text from evalset show is only for reading; {USE_APPLY}", line=1)
