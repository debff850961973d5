"""Points UiPath's judges and simulation at the translator. It runs in the runner's Python.

It cannot import evalset. UiPath's own variables cannot do this job: they would also redirect the
agent's calls, together with the user's token. So this replaces the gateway's client only inside the
modules of `uipath.eval`, and the agent keeps the real one.
"""

import os
import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any

URL_VARIABLE = "EVALSET_TRANSLATOR_URL"
MODEL_VARIABLE = "EVALSET_JUDGE_MODEL"
HOOK_VARIABLE = "EVALSET_HOOK"
GREETING_ROUTE = "/hello"
ROUTE = "/llm/api/chat/completions"
FEATURE_HEADER = "X-UiPath-LlmGateway-RequestingFeature"
EVALUATION_FEATURE = "agents-evaluations"

_CALLERS = (
    "uipath.eval.evaluators.llm_as_judge_evaluator",
    "uipath.eval.evaluators.legacy_llm_as_judge_evaluator",
    "uipath.eval.evaluators.legacy_trajectory_evaluator",
    "uipath.eval.mocks._llm_mocker",
    "uipath.eval.mocks._input_mocker",
)
_UNSUPPORTED = (
    "this version of uipath cannot run its judges on your own model; "
    'install one that can: pip install "uipath>=2.14.44,<2.15"'
)


class TranslatorClient:
    """Stands in for the SDK's `UiPathLlmChatService`. It never has the user's token."""

    url = ""

    def __init__(self, *_: object, requesting_feature: str = "", **__: object) -> None:
        self._headers = {FEATURE_HEADER: requesting_feature}

    async def chat_completions(self, messages: list[dict[str, str]], **options: Any) -> Any:
        body = {
            "messages": messages,
            "temperature": options.get("temperature", 0),  # the SDK's default
            "max_tokens": options.get("max_tokens"),
            "response_format": options.get("response_format"),
            "tools": [_flat_tool(tool) for tool in options.get("tools", ())],
        }
        # The translator has its own timeout and retries. A proxy cannot reach this machine.
        async with import_module("httpx").AsyncClient(timeout=None, trust_env=False) as client:
            response = await client.post(self.url + ROUTE, json=body, headers=self._headers)
        if response.status_code != 200:
            raise RuntimeError(response.json()["error"]["message"])
        completion = import_module("uipath.platform.chat.llm_gateway").ChatCompletion
        return completion.model_validate(response.json())


def _flat_tool(tool: Any) -> Any:
    """Return a tool as a dictionary. Simulation gives one already, but judges give an object."""
    return tool if isinstance(tool, dict) else tool.function.model_dump(exclude_none=True)


def _without_login() -> SimpleNamespace:
    """Stands in for `UiPath()`, which the callers use only to build the client."""
    return SimpleNamespace(_config=None, _execution_context=None)


def _replace_clients() -> None:
    for name in _CALLERS:
        namespace = vars(import_module(name))
        if "UiPathLlmChatService" not in namespace or "UiPath" not in namespace:
            raise ImportError(name)
        namespace.update(UiPathLlmChatService=TranslatorClient, UiPath=_without_login)


def _name_the_model(model: str) -> None:
    """Make the judges name this model, also in their errors."""
    factory = import_module("uipath.eval.evaluators.evaluator_factory").EvaluatorFactory
    v1_judge = import_module("uipath.eval.evaluators.llm_as_judge_evaluator").LLMJudgeMixin
    create_evaluator = factory.create_evaluator

    def create_with_model(*arguments: Any, **options: Any) -> Any:
        # Studio Web's judges ask for the agent's model, which only a low-code agent names.
        evaluator = create_evaluator(*arguments, **options | {"agent_model": model})
        if isinstance(evaluator, v1_judge):
            evaluator.evaluator_config.model = model
        return evaluator

    factory.create_evaluator = create_with_model


def install() -> None:
    # Programs that the agent starts must not inherit these.
    del os.environ[HOOK_VARIABLE]
    TranslatorClient.url = os.environ.pop(URL_VARIABLE)
    model = os.environ.pop(MODEL_VARIABLE)
    try:
        _replace_clients()
        _name_the_model(model)
    except (ImportError, AttributeError):
        sys.exit(_UNSUPPORTED)
    import_module("httpx").post(TranslatorClient.url + GREETING_ROUTE, timeout=60, trust_env=False)


if __name__ == "__main__":
    install()
