"""What can go wrong in a call to a model, with messages that say what to do about it."""

from pydantic import ValidationError

from evalset._base.errors import EvalSetError
from evalset._base.text import one_line, quoted
from evalset._features.llm.endpoint import AZURE_URL, Endpoint


class ModelError(EvalSetError):
    """The server gave no reply. The call was already retried if that could help."""


class ReplyError(ModelError):
    """The model replied, but not with what was asked for. Asking again may help."""


class CutOffError(ReplyError):
    """The model reached the limit of tokens before it finished."""


class BadRequestError(ModelError):
    """The server refused the request's form. Asking in another form may help."""

    parameter = ""  # the field that it refused, if it named one


def server_text(text: str, endpoint: Endpoint) -> str:
    """Quote a server's words for a message. The key is hidden, because some servers repeat it."""
    if endpoint.key:
        text = text.replace(endpoint.key, "[key]")
    return one_line(quoted(" ".join(text.split()), 200))


def schema_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "the top level"
    return f"{place}: {first['msg']}"


def status_error(status: int, body: object, endpoint: Endpoint) -> ModelError:
    message = f"{endpoint.host} answered {status}"
    detail = body.get("message") if isinstance(body, dict) else body
    # The text of a 401 is left out, because it often shows a part of the key.
    if isinstance(detail, str) and detail.strip() and status != 401:
        message += f" {server_text(detail, endpoint)}"
    message += f": {_advice(status, endpoint)}"
    if status not in (400, 422):
        return ModelError(message)
    error = BadRequestError(message)
    if isinstance(body, dict):
        error.parameter = str(body.get("param") or "")
    return error


def _advice(status: int, endpoint: Endpoint) -> str:
    if status < 400:
        return "it redirects, and a key never follows a redirect; set the final URL"
    if status in (401, 403) and not endpoint.key:
        return (
            f"it needs a key, but the URL is from {endpoint.source}, which has none; "
            "set OPENAI_BASE_URL and OPENAI_API_KEY in the same place"
        )
    if status == 401:
        hint = 'run "uipath auth" again' if endpoint.gateway else "check the key"
        return f"it did not accept {endpoint.key_name} from {endpoint.source}; {hint}"
    if status == 403:
        return f'this key may not use the model "{endpoint.model}"; choose another model'
    if status == 404 and endpoint.gateway:
        other = "orchestrator" if endpoint.gateway == "agenthub_" else "agenthub"
        return (
            f'check UIPATH_URL and the model name "{endpoint.model}", or set '
            f"UIPATH_LLM_SERVICE={other}; a self-hosted UiPath usually needs orchestrator"
        )
    if status == 404 and endpoint.host.endswith(".azure.com"):
        return f"the URL must look like {AZURE_URL}, and the model must be a deployment's name"
    if status == 404:
        return f'check the URL, which often ends in /v1, and the model name "{endpoint.model}"'
    if status == 429:
        return "the rate limit or the quota is used up; try again later"
    if status >= 500:
        return "the server failed; try again later"
    return f'check that the model "{endpoint.model}" exists and supports JSON schemas'
