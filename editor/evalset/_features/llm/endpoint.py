"""Where requests go. A key is only ever paired with the URL from the same source."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import quote, urlsplit

from evalset._base.dotenv import read_dotenv
from evalset._base.errors import EvalSetError
from evalset._base.settings import LlmSettings, Settings, load_settings, settings_path

ENVIRONMENT = "the environment"
_OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_MODEL = "gpt-4.1-mini"
_GATEWAY_MODEL = "gpt-4.1-mini-2025-04-14"  # the SDK's default


class NotConfiguredError(EvalSetError):
    def __init__(self) -> None:
        super().__init__(
            "no model is set up. Choose one way:\n"
            "- OpenAI: set OPENAI_API_KEY.\n"
            "- Any OpenAI-compatible server: set OPENAI_BASE_URL, OPENAI_MODEL and, "
            "if it needs one, OPENAI_API_KEY.\n"
            "- UiPath's LLM gateway: run \"uipath auth\" in the agent's project.\n"
            "The variables can be in the environment or in the project's .env. "
            f"You can also set base_url, model and api_key_env under [llm] in {settings_path()}"
        )


@dataclass(frozen=True)
class Endpoint:
    base_url: str
    source: str  # where the URL and the key were found
    model: str = ""
    key: str = field(default="", repr=False)
    key_name: str = ""  # the variable that holds the key
    gateway: str = ""  # the service of UiPath's LLM gateway, if this is one
    timeout: float = LlmSettings().timeout

    @property
    def api_url(self) -> str:
        """The URL to which "/chat/completions" is added."""
        if not self.gateway:
            return self.base_url
        model = quote(self.model, safe="")
        return f"{self.base_url}/{self.gateway}/llm/openai/deployments/{model}"

    @property
    def host(self) -> str:
        return urlsplit(self.base_url).netloc

    def describe(self) -> list[tuple[str, str]]:
        """Labels and texts that tell the user where a request goes. The key is only named."""
        key = f"{self.key_name} from {self.source}" if self.key else "none is sent"
        return [
            ("URL", f"{self.api_url}/chat/completions"),
            ("Set by", self.source),
            ("Model", self.model),
            ("Key", key),
        ]


def find_endpoint(root: Path, *, base_url: str = "", model: str = "") -> Endpoint:
    """The endpoint for the project in `root`. `base_url` and `model` come from flags.

    Nothing is sent. Raises `NotConfiguredError`, or `EvalSetError` for a mistake.
    """
    settings = load_settings()
    found = [Endpoint(base_url, "--base-url")] if base_url else []
    found += [*_from_settings(settings), *_from_variables(root)]
    if not found:
        raise NotConfiguredError
    found = [replace(each, base_url=each.base_url.strip().rstrip("/")) for each in found]
    # The first source chooses the URL. Another source that names the same URL may have its key.
    same_url = [each for each in found if each.base_url == found[0].base_url]
    chosen = next((each for each in same_url if each.key), found[0])
    _validate(chosen)
    default = _GATEWAY_MODEL if chosen.gateway else _OPENAI_MODEL
    models = (model, settings.llm.model, *(each.model for each in same_url), default)
    return replace(chosen, model=next(filter(None, models)), timeout=settings.llm.timeout)


def _from_settings(settings: Settings) -> Iterator[Endpoint]:
    llm = settings.llm
    key = os.environ.get(llm.api_key_env, "").strip() if llm.api_key_env else ""
    if llm.api_key_env and not key:
        # The value is not repeated, because it may be a key that was pasted here by mistake.
        problem = '"api_key_env" must be the name of an environment variable that is set'
        raise settings.error("api_key_env", problem)
    if llm.base_url or key:
        url = llm.base_url or _OPENAI_URL
        yield Endpoint(url, str(settings_path()), llm.model, key, llm.api_key_env)


def _from_variables(root: Path) -> Iterator[Endpoint]:
    sources: dict[str, Mapping[str, str]] = {
        ENVIRONMENT: os.environ,
        str(root / ".env"): read_dotenv(root),
    }
    # A URL that someone wrote down comes before OpenAI's own, which is only a default.
    for source, values in sorted(sources.items(), key=lambda it: not it[1].get("OPENAI_BASE_URL")):
        url, key = values.get("OPENAI_BASE_URL"), values.get("OPENAI_API_KEY", "").strip()
        if url or key:
            model = values.get("OPENAI_MODEL", "")
            yield Endpoint(url or _OPENAI_URL, source, model, key, "OPENAI_API_KEY")
    for source, values in reversed(sources.items()):  # for uipath, .env overrides the environment
        url, key = values.get("UIPATH_URL"), values.get("UIPATH_ACCESS_TOKEN", "").strip()
        if url and key:
            service = values.get("UIPATH_LLM_SERVICE") or os.environ.get("UIPATH_LLM_SERVICE", "")
            gateway = "orchestrator_" if service.lower() in ("orchestrator", "or") else "agenthub_"
            yield Endpoint(url, source, "", key, "UIPATH_ACCESS_TOKEN", gateway)


def _validate(endpoint: Endpoint) -> None:
    """No message repeats the URL or the key, because a wrong one may hold a secret."""
    url, source = endpoint.base_url, endpoint.source
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or " " in url:
        raise EvalSetError(f"the URL from {source} must look like https://host/v1")
    if "@" in parts.netloc or parts.query or parts.fragment:
        raise EvalSetError(f'the URL from {source} must not contain a password, "?" or "#"')
    if not (endpoint.key.isascii() and endpoint.key.isprintable()):
        raise EvalSetError(
            f"{endpoint.key_name} from {source} has a character that no key has; copy it again"
        )
