"""Read the versioned JSON files that evalset itself writes."""

from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic.alias_generators import to_camel

from evalset._base.errors import EvalSetError

Percent: TypeAlias = Annotated[float, Field(ge=0, le=100)]


class Stored(BaseModel):
    model_config = ConfigDict(
        alias_generator=to_camel, validate_by_name=True, allow_inf_nan=False, defer_build=True
    )


Model = TypeVar("Model", bound=Stored)


def read_stored(model: type[Model], value: Any, version: int, remedy: str) -> Model:
    """Validate a stored value. An error says what is wrong with it, followed by `remedy`."""
    found = value.get("version") if isinstance(value, dict) else None
    if isinstance(found, int) and found > version:
        raise EvalSetError(f"a newer evalset wrote it (version {found}); upgrade evalset")
    if found != version:
        raise EvalSetError(f'it lacks "version": {version}; {remedy}')
    try:
        return model.model_validate(value)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        raise EvalSetError(f"it is damaged at {place} ({first['msg']}); {remedy}") from None
