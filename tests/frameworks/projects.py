"""The same small agent on each of UiPath's frameworks, and the environments that run them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import platformdirs

from support.files import write_json

AGENTS = Path(__file__).parent / "agents"
ENVIRONMENTS = platformdirs.user_cache_path("evalset-frameworks", appauthor=False)


class Framework(NamedTuple):
    name: str  # UiPath's package is "uipath-" and this name
    config_file: str
    table: str  # the key of the entry points in that file
    extra_packages: tuple = ()
    dotenv: str = ""  # the project's .env file

    @property
    def environment(self):
        return ENVIRONMENTS / self.name

    @property
    def uipath(self):
        return self.environment / ("Scripts/uipath.exe" if os.name == "nt" else "bin/uipath")


FRAMEWORKS = [
    Framework("langchain", "langgraph.json", "graphs", ("langchain-openai",)),
    Framework("pydantic-ai", "pydantic_ai.json", "agents"),
    Framework("google-adk", "google_adk.json", "agents"),
    Framework(
        "agent-framework",
        "agent_framework.json",
        "agents",
        ("agent-framework-openai",),
        dotenv="ENABLE_SENSITIVE_DATA=true\n",
    ),
    Framework("llamaindex", "llama_index.json", "workflows"),
    Framework("openai-agents", "openai_agents.json", "agents"),
]
BY_NAME = {framework.name: framework for framework in FRAMEWORKS}
# Set-ups in which the trace tells less.
NO_ARGUMENTS = BY_NAME["agent-framework"]._replace(dotenv="")
NO_TRACING = BY_NAME["openai-agents"]._replace(dotenv="OPENAI_AGENTS_DISABLE_TRACING=1\n")
SETUPS = BY_NAME | {
    "agent-framework-no-arguments": NO_ARGUMENTS,
    "openai-agents-no-tracing": NO_TRACING,
}


def build_environment(framework):
    """Install the framework in an environment of its own, unless that has been done."""
    if framework.uipath.exists():
        return
    folder = framework.environment
    packages = [f"uipath-{framework.name}", "opentelemetry-sdk<1.46", *framework.extra_packages]
    subprocess.run(["uv", "venv", "--clear", "--python", sys.executable, folder], check=True)
    subprocess.run(["uv", "pip", "install", "--python", folder, *packages], check=True)


def write_project(framework, root):
    """Write the agent's project. Its entry point is "agent"."""
    write_json(root / framework.config_file, {framework.table: {"agent": "main.py:agent"}})
    write_json(root / "uipath.json", {"runtimeOptions": {"isConversational": True}})
    source = AGENTS / f"{framework.name.replace('-', '_')}_agent.py"
    shutil.copyfile(source, root / "main.py")
    shutil.copyfile(AGENTS / "shop_tools.py", root / "shop_tools.py")
    (root / ".env").write_text(framework.dotenv, encoding="utf-8")


def offline_variables(model_url):
    """Return the variables that send model calls to `model_url`, and switch off telemetry."""
    return {
        "SCRIPTED_MODEL_URL": model_url,
        "GOOGLE_API_KEY": "none",
        "UIPATH_TELEMETRY_ENABLED": "false",
        "UIPATH_TRACING_ENABLED": "false",
        "LANGSMITH_TRACING": "false",
    }
