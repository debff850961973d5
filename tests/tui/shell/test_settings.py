import pytest

from evalset._base.settings import settings_path
from support.driver import Do
from support.files import SAMPLE, legacy_case, legacy_set, write_settings


async def test_the_theme_is_remembered_beside_the_users_comments(editor):
    write_settings('# mine\n[keys]\nsave = "f10"  # habit\n')
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.command("change the theme")
        await ui.type("textual-light\n")
    async with editor(SAMPLE["legacy"]) as ui:
        assert ui.app.theme == "textual-light"
    assert '# mine\ntheme = "textual-light"\n' in settings_path().read_text("utf-8")
    assert 'save = "f10"  # habit' in settings_path().read_text("utf-8")


async def test_a_remapped_key_takes_over_and_is_shown(editor):
    write_settings('[keys]\nduplicate_case = ["d", "+"]\nsave = "F10"\n')
    async with editor(SAMPLE["legacy"]) as ui:
        assert "f10 Save" in await ui.screen()
        await ui.press("c", "d", "+", "ctrl+s")
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("f10")
    assert len(ui.saved["evaluations"]) == 14


async def test_the_reviews_keys_are_remapped_too(editor):
    write_settings('[keys]\nreview_revert = ">"\nreview_close = "x"\nsave = "f10"\n')
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("delete", "down", "delete")
        await ui.command("review against the saved")
        await ui.shows("> Revert")
        assert "f8 Next" in await ui.screen()
        await ui.press("delete", "escape", ">", "f10")
        await ui.shows("Saved")
        await ui.press("x", Do("new_case"))
        assert "Its name" in await ui.screen()
    assert len(ui.saved["evaluations"]) == 11


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\ntheme = dark", "settings.toml:2:9: invalid TOML"),
        ('theme = "drak"', 'settings.toml:1: there is no theme "drak"'),
        ('\n\ncolour = "x"', 'settings.toml:3: there is no setting "colour"'),
        ('right_pane = "list"', 'settings.toml:1: "right_pane" must be "preview" or "cases"'),
        ('[keys]\nsafe = "x"', 'settings.toml:2: there is no action "safe"; did you mean "save"?'),
        ('[keys]\nsave = "control-s"', 'settings.toml:2: "control-s" is not a key'),
        ("[keys]\nsave = 1", 'settings.toml:2: "save" must be text'),
        ('[keys]\nsave = "f6"\nquit = "f6"', '"f6" is given to both "save" and "quit"'),
        ('[run]\ncmd = "x"', 'settings.toml:2: [run] has no setting "cmd"'),
    ],
)
async def test_a_mistake_is_named_and_the_defaults_work(editor, text, message):
    write_settings(text)
    async with editor(SAMPLE["legacy"], size=(400, 12)) as ui:
        assert message in await ui.screen()
        await ui.press("delete", "ctrl+s")
    assert len(ui.saved["evaluations"]) == 11


async def test_messages_name_remapped_keys(editor):
    write_settings('[keys]\nedit = "f6"\nfold = "f7"\nclear_filter = "f10"\n')
    case = legacy_case(prompt="line\n" * 33, expectedAgentBehavior="")
    async with editor(legacy_set(case), size=(160, 70)) as ui:
        shown = await ui.pane("outline")
        assert "more lines (f7)" in shown and "(none: f6 describes it)" in shown
        await ui.press(Do("filter"), "l", "enter", "alt+down")
        assert "Clear the filter (f10)" in await ui.screen()
