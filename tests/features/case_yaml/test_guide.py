"""The page for scripts, and the text forms that `import` sends there."""

import re

import pytest
import yaml

from evalset._features.case_yaml.entry_edits import CASE_KEYS
from support.checks import codes
from support.files import SAMPLE


def test_the_guide_is_a_skill_that_help_names_and_that_lists_every_key(cli):
    code, page, _ = cli("guide")
    assert code == 0 and yaml.safe_load(page.split("---")[1]).keys() == {"name", "description"}
    assert [key for key in CASE_KEYS if f"`{key}`" not in page] == []
    assert re.search("guide +print the guide for scripts and coding assistants", cli("--help")[1])


def test_the_example_in_the_guide_applies_and_passes_the_checks(cli, sample, apply):
    example = re.search("```yaml\n(.*?)```", cli("guide")[1], re.S)[1]
    code, _, err = apply(example, sample)
    assert code == 0 and "1 changed, 1 added, 1 removed" in err and codes(sample) == []


@pytest.mark.parametrize("form", ["show", "one case", "turns", "yaml"])
def test_import_refuses_our_own_text_and_names_apply(cli, stdin, export, form):
    shown = cli("show", SAMPLE["legacy"])[1]
    texts = {
        "show": shown,
        "one case": shown.split("\n\n")[2],
        "turns": "User: Hi\nAgent: Let me look.\n  call: Find_Order\nAgent: It has shipped.",
        "yaml": "# mine\n" + export(SAMPLE["legacy"]),
    }
    stdin(texts[form].encode())
    code, _, err = cli("import", "-", "--into", "-")
    assert code == 2 and "evalset apply" in err


@pytest.mark.parametrize("answer", ["Please\ncall: 555 0100", "```\n  call: main\n```"])
def test_an_answer_may_have_the_word_call(cli, stdin, answer):
    stdin(f"User: Hi\nAgent: {answer}".encode())
    assert cli("import", "-", "--into", "-")[0] == 0
