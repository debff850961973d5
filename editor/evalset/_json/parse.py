"""JSON text to values, accepting what the SDK's `json.load` accepts."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from evalset._base.encoding import decode_json
from evalset._base.errors import EvalSetError
from evalset._base.files import read_bytes
from evalset._json.limits import check_limits
from evalset._json.syntax_errors import explain, explain_long_number
from evalset._json.values import Json, Number


def read_float(literal: str) -> float:
    number = float(literal)
    return number if "e" not in literal and repr(number) == literal else Number(literal)


DECODER = json.JSONDecoder(parse_float=read_float, parse_constant=Number)


@contextmanager
def syntax_errors(text: str, enclosing: int = 0) -> Iterator[None]:
    """Check `text` against the limits, and turn the decoder's errors into `EvalSetError`."""
    check_limits(text, enclosing)
    try:
        yield
    except json.JSONDecodeError as error:
        raise explain(text, error) from None
    except RecursionError:
        raise EvalSetError("the JSON is nested too deeply") from None
    except MemoryError:
        raise EvalSetError("there is not enough memory to read it") from None
    except ValueError:
        raise explain_long_number(text) from None


def parse(text: str, enclosing: int = 0) -> Json:
    """`enclosing` is the depth at which the value will be inserted."""
    with syntax_errors(text, enclosing):
        return DECODER.decode(text)


def read_value(path: Path) -> Json:
    return parse(decode_json(read_bytes(path))[0])
