import pytest

from support.driver import Do
from support.files import SAMPLE
from support.sdk import transcript


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"a":\n  }', "line 2, column 3"),
        ("[1]", "must be an object"),
        ('{"a": 1, "a": 2}', "is there twice"),
        ('{"a": NaN}', "NaN is not JSON"),
    ],
)
async def test_half_typed_json_is_kept_but_never_written(editor, format, text, complaint):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.select("orderId")
        await ui.press("enter", "up", "end", "backspace")  # valid on the way, and not meant
        await ui.replace(text)
        assert complaint in await ui.screen()
        await ui.press("escape", "ctrl+down", "ctrl+up", "ctrl+s")
        assert "without 1 draft" in await ui.screen()
        assert ui.saved_bytes == ui.original_bytes
        await ui.press("ctrl+q")
        assert "cannot be saved yet" in await ui.screen()
        await ui.press("enter", "enter")
        assert ui.editor.field.text == text
        await ui.replace('{"b": 2}')
        await ui.press("ctrl+s")
        assert not ui.document.dirty
    assert "Find_Order({'b': 2})" in transcript(ui.path)[1]


async def test_a_draft_follows_its_call(editor, format):
    async with editor(SAMPLE[format], case="Late order") as ui:
        await ui.select("orderId")
        await ui.press("enter", "x", "escape", "up", "enter", "s", "escape", "up", "alt+down")
        await ui.press("ctrl+l", "E", "x", "escape")
        await ui.select("orderId")
        assert list(ui.document.state.drafts) == [(ui.session.case.key, ui.session.row.path)]
        await ui.press("delete")
        assert "Its draft was removed too" in await ui.screen()
        await ui.press("ctrl+z")
        assert "draft, not valid yet" in await ui.screen()
        await ui.press(Do("discard_draft"))
        assert not ui.document.state.drafts
