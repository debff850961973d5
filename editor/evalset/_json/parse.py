"""JSON text to values, accepting what the SDK's `json.load` accepts."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager

from evalset._base.errors import EvalSetError
from evalset._json.diagnose import explain
from evalset._json.values import Json, Number


def _read_float(literal: str) -> float:
    number = float(literal)
    return number if "e" not in literal and repr(number) == literal else Number(literal)


DECODER = json.JSONDecoder(parse_float=_read_float, parse_constant=Number)


@contextmanager
def explained(text: str) -> Iterator[None]:
    """Turn whatever the decoder raises about `text` into our own error."""
    try:
        yield
    except json.JSONDecodeError as error:
        raise explain(text, error) from None
    except RecursionError:
        raise EvalSetError("the JSON is nested too deeply") from None
    except ValueError:
        raise EvalSetError("a number has more digits than Python reads") from None


def parse(text: str) -> Json:
    with explained(text):
        return DECODER.decode(text)
