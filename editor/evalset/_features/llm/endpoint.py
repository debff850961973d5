"""Where requests go. A key is only ever paired with the URL from the same source."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlsplit

from evalset._base.dotenv import read_dotenv, unreadable_dotenv_lines
from evalset._base.errors import EvalSetError
from evalset._base.settings import LlmSettings, Settings, load_settings, settings_path

ENVIRONMENT = "the environment"
AZURE_URL = "https://NAME.openai.azure.com/openai/v1"
_OPENAI_URL = "https://api.openai.com/v1"
_OPENAI_MODEL = "gpt-4.1-mini"
_GATEWAY_MODEL = "gpt-4.1-mini-2025-04-14"  # the SDK's default
_KEY = "OPENAI_API_KEY"
_URL_VARIABLES = ("OPENAI_BASE_URL", "OPENAI_API_BASE")  # LangChain and LlamaIndex use the second
# Projects that keep another provider's key in OPENAI_API_KEY name its server in many ways.
_SERVER_VARIABLE = re.compile(
    r"\w*(OPENAI|OPENROUTER|LLM|MODEL|AZURE_AI|AZURE_API)_(\w+_)?(URL|BASE|ENDPOINT|HOST)"
    r"|API_BASE|OPENAI_API_TYPE|OPENAI_API_VERSION",
    re.IGNORECASE,
)
# These can also name a server that has no models, such as the agent's own backend.
_ANY_SERVER_VARIABLE = re.compile(
    r"(?!UIPATH_)(\w+_)?(BASE_URL|API_BASE)|API_(URL|HOST|ENDPOINT)|(AZURE_)?ENDPOINT",
    re.IGNORECASE,
)
_OPENAI_KEY_PREFIXES = ("sk-proj-", "sk-svcacct-")  # other providers' keys also start with "sk-"
_OTHER_KEY_PREFIXES = ("sk-or-", "sk-ant-", "gsk_", "xai-", "AIza", "hf_", "nvapi-", "pplx-")


class NotConfiguredError(EvalSetError):
    is_multiline = True

    def __init__(self) -> None:
        super().__init__(
            "no model is set up. Choose one way:\n"
            "- OpenAI: set OPENAI_API_KEY.\n"
            "- Any OpenAI-compatible server: set OPENAI_BASE_URL, OPENAI_MODEL and, "
            f"if it needs one, OPENAI_API_KEY. Azure's URL is {AZURE_URL}.\n"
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
        """List labels and texts that tell the user where a request goes. The key is only named."""
        key = f"{self.key_name} from {self.source}" if self.key else "none is sent"
        return [
            ("URL", f"{self.api_url}/chat/completions"),
            ("Set by", self.source),
            ("Model", self.model),
            ("Key", key),
        ]


class _VariableSource(NamedTuple):
    """The environment, or a .env file."""

    name: str
    variables: Mapping[str, str]
    unreadable_lines: Sequence[str] = ()

    def get(self, variable: str) -> str:
        return self.variables.get(variable, "").strip()

    def sign_of_other_server(self, names: re.Pattern[str]) -> str:
        """Describe a sign that the models of this place are not at OpenAI, if there is one."""
        for variable in filter(names.fullmatch, self.variables):
            value = _plain_url(self.get(variable))
            if value.lower() not in ("", "openai", "open_ai", _OPENAI_URL):
                return f"{self.name} sets {variable}"
        for line in self.unreadable_lines:
            for word in re.findall(r"\w+", line):
                if names.fullmatch(word):
                    return f"the line of {word} in {self.name} cannot be read"
        return ""


class _Candidate(NamedTuple):
    endpoint: Endpoint
    doubt: str = ""  # why the key may not belong to this URL


def find_endpoint(root: Path, *, base_url: str = "", model: str = "") -> Endpoint:
    """Choose the endpoint for the project in `root`. `base_url` and `model` come from flags.

    Nothing is sent. Raises `NotConfiguredError`, or `EvalSetError` for a mistake.
    """
    settings = load_settings()
    environment = _VariableSource(ENVIRONMENT, os.environ)
    dotenv = _VariableSource(str(root / ".env"), read_dotenv(root), unreadable_dotenv_lines(root))
    candidates = [
        *_from_flag(base_url),
        *_from_settings(settings, environment),
        *_named_servers([environment, dotenv]),
        *_openai_by_default([environment, dotenv]),
        *_gateways([dotenv, environment]),  # for uipath, .env overrides the environment
    ]
    if not candidates:
        raise NotConfiguredError
    first = candidates[0]
    if first.doubt:
        raise EvalSetError(first.doubt)

    # The first source chooses the URL. Another source that names the same URL may have its key.
    certain = [candidate.endpoint for candidate in candidates if not candidate.doubt]
    same_url = [endpoint for endpoint in certain if endpoint.base_url == first.endpoint.base_url]
    with_key = [endpoint for endpoint in same_url if endpoint.key]
    chosen = with_key[0] if with_key else first.endpoint
    _validate(chosen)

    named_model = _first_text(endpoint.model for endpoint in same_url)
    default_model = _GATEWAY_MODEL if chosen.gateway else _OPENAI_MODEL
    model = model or settings.llm.model or named_model or default_model
    return replace(chosen, model=model, timeout=settings.llm.timeout)


def _from_flag(base_url: str) -> Iterator[_Candidate]:
    if base_url:
        yield _Candidate(Endpoint(_plain_url(base_url), source="--base-url"))


def _from_settings(settings: Settings, environment: _VariableSource) -> Iterator[_Candidate]:
    llm = settings.llm
    key = environment.get(llm.api_key_env) if llm.api_key_env else ""
    if llm.api_key_env and not key:
        # The value is not repeated, because it may be a key that was pasted here by mistake.
        problem = '"api_key_env" must be the name of an environment variable that is set'
        raise settings.error("api_key_env", problem)
    url = _plain_url(llm.base_url) or _OPENAI_URL
    endpoint = Endpoint(url, str(settings_path()), llm.model, key, llm.api_key_env)
    if llm.base_url:
        yield _Candidate(endpoint)
    elif key:
        yield _openai_candidate(endpoint, [environment], url_setting="base_url under [llm]")


def _named_servers(places: Sequence[_VariableSource]) -> Iterator[_Candidate]:
    for place in places:
        urls = [_plain_url(place.get(name)) for name in _URL_VARIABLES if place.get(name)]
        if not urls:
            continue
        doubt = ""
        if len(set(urls)) > 1:
            doubt = (
                f"{place.name} has different URLs in {' and '.join(_URL_VARIABLES)}; "
                f"keep only the one that {_KEY} belongs to"
            )
        endpoint = Endpoint(urls[0], place.name, place.get("OPENAI_MODEL"), place.get(_KEY), _KEY)
        yield _Candidate(endpoint, doubt)


def _openai_by_default(places: Sequence[_VariableSource]) -> Iterator[_Candidate]:
    for place in places:
        key = place.get(_KEY)
        if key and not any(place.get(name) for name in _URL_VARIABLES):
            endpoint = Endpoint(_OPENAI_URL, place.name, place.get("OPENAI_MODEL"), key, _KEY)
            # The agent sees both places at once, so a server in one may use the other's key.
            yield _openai_candidate(endpoint, places, url_setting="OPENAI_BASE_URL")


def _openai_candidate(
    endpoint: Endpoint, places: Sequence[_VariableSource], url_setting: str
) -> _Candidate:
    """Pair a key that has no URL with OpenAI. Add a doubt if it may be another provider's key."""
    signs = [place.sign_of_other_server(_SERVER_VARIABLE) for place in places]
    if not endpoint.key.startswith(_OPENAI_KEY_PREFIXES):
        signs += [place.sign_of_other_server(_ANY_SERVER_VARIABLE) for place in places]
    if endpoint.key.startswith(_OTHER_KEY_PREFIXES):
        signs.append("it starts like the key of another provider")
    sign = _first_text(signs)
    if not sign:
        return _Candidate(endpoint)
    doubt = (
        f"{endpoint.key_name} from {endpoint.source} may not be for OpenAI, because {sign}; "
        f"set {url_setting} in the same place as the key: {AZURE_URL} for Azure, "
        f"{_OPENAI_URL} for OpenAI, or the URL of your server"
    )
    return _Candidate(endpoint, doubt)


def _gateways(places: Sequence[_VariableSource]) -> Iterator[_Candidate]:
    for place in places:
        url = _plain_url(place.get("UIPATH_URL"))
        token = place.get("UIPATH_ACCESS_TOKEN")
        if url and token:
            service = _gateway_service(places)
            yield _Candidate(
                Endpoint(
                    url, place.name, key=token, key_name="UIPATH_ACCESS_TOKEN", gateway=service
                )
            )


def _gateway_service(places: Sequence[_VariableSource]) -> str:
    choice = _first_text(place.get("UIPATH_LLM_SERVICE").lower() for place in places)
    return "orchestrator_" if choice in ("orchestrator", "or") else "agenthub_"


def _first_text(texts: Iterable[str]) -> str:
    """Return the first text that is not empty, if there is one."""
    return next(filter(None, texts), "")


def _plain_url(url: str) -> str:
    return url.strip().rstrip("/")


def _validate(endpoint: Endpoint) -> None:
    """Refuse a malformed URL or key. No message repeats them, as they may hold a secret."""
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
