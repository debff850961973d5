"""The schema of settings.toml. Import it only if that file exists, because pydantic is slow."""

from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, Field, ValidationError


def _split_if_text(value: object) -> object:
    return value.split() if type(value) is str else value


Words = Annotated[tuple[str, ...], BeforeValidator(_split_if_text)]


class CheckSettings(BaseModel, extra="forbid"):
    ignore: Words = ()


class RunSettings(BaseModel, extra="forbid"):
    command: Words = ()


class LlmTable(BaseModel, extra="forbid"):
    base_url: str | None = None
    model: str | None = None
    api_key_env: str | None = None
    judge_model: str | None = None
    timeout: Annotated[float, Field(gt=0, le=3600)] | None = None


class SettingsFile(BaseModel, extra="forbid"):
    theme: str | None = None
    right_pane: Literal["preview", "cases"] = "preview"
    keys: dict[str, Words] = {}
    check: CheckSettings = CheckSettings()
    run: RunSettings = RunSettings()
    llm: LlmTable = LlmTable()


def explain(error: ValidationError) -> tuple[str, str]:
    """Return the name of the first invalid setting, and what is wrong with it."""
    first = error.errors()[0]
    *tables, name = (step for step in first["loc"] if isinstance(step, str))
    if first["type"] == "extra_forbidden":
        model: type[BaseModel] = SettingsFile
        message_start = "there is"
        if tables:
            model = type(getattr(SettingsFile(), tables[0]))
            message_start = f"[{tables[0]}] has"
        return name, f'{message_start} no setting "{name}"; use {", ".join(model.model_fields)}'
    if tables == ["llm"]:
        wanted = "a number of seconds, up to 3600" if name == "timeout" else "text in quotes"
        return name, f'"{name}" must be {wanted}'
    if tables:
        return name, f'"{name}" must be text in quotes, or a list of texts'
    if name == "right_pane":
        return name, '"right_pane" must be "preview" or "cases"'
    wanted = "a name in quotes" if name == "theme" else f"a table: [{name}]"
    return name, f'"{name}" must be {wanted}'
