"""The model gets a coded agent's system prompt, and no other text of its source."""

import pytest

from support.files import v1_set, write_json


@pytest.mark.parametrize(
    ("source", "prompt"),
    [
        ('SYSTEM_PROMPT = """\n    Sell tents.\n    """.strip()', "Sell tents."),
        ('TEXT = "Sell tents."\ncreate_agent(llm, system_prompt=TEXT)', "Sell tents."),
        ('create_react_agent(llm, prompt=dedent("Sell tents."))', "Sell tents."),
        ('root_agent = LlmAgent(name="a", instruction="Sell tents.")', "Sell tents."),
        ('SystemMessage(f"Sell tents with {TOKEN}.")', "Sell tents with {…}."),
        ('system_prompt = os.getenv("PROMPT", TOKEN)', ""),
    ],
)
def test_a_coded_agents_instructions(cli, model_server, tmp_path, source, prompt):
    write_json(tmp_path / "langgraph.json", {"graphs": {"agent": "./graph.py:graph"}})
    (tmp_path / "graph.py").write_text(f'TOKEN = "s3cret"\n{source}\n')
    code, out, err = cli("generate", write_json(tmp_path / "set.json", v1_set()), "--dry-run")
    assert code == 0 and "s3cret" not in out + err
    assert (f"The agent's instructions\\n{prompt}" in out) == bool(prompt)


def test_no_default_value_is_sent(cli, model_server, tmp_path):
    write_json(tmp_path / "langgraph.json", {"graphs": {"agent": "./graph.py:graph"}})
    (tmp_path / "graph.py").write_text(
        'class Login(BaseModel):\n    password: str = Field("s3cret")\n'
        '@tool\ndef look(login: Login, default: int, api_key="s3cret"): ...\n'
    )
    fields = {"messages": {"type": "array"}, "token": {"type": "string", "default": "s3cret"}}
    schema = {"type": "object", "properties": fields, "required": ["token"]}
    entry = {"filePath": "agent", "type": "agent", "input": schema, "output": schema}
    write_json(tmp_path / "entry-points.json", {"entryPoints": [entry]})
    code, out, _ = cli("generate", write_json(tmp_path / "set.json", v1_set()), "--dry-run")
    assert code == 0 and "s3cret" not in out
    for name in ("password", "default", "api_key", "token"):
        assert f'\\"{name}\\": {{' in out
