"""The dialog that asks the user to choose an option."""

import pytest

from evalset._base.styled import Paragraph
from evalset_tui.ui.dialogs.choose import Choose, Option
from support.driver import editing
from support.files import SAMPLE


@pytest.mark.parametrize(
    ("body", "has_more"),
    [(["short"] * 6, False), (["short"] * 60, True), (["one long paragraph " * 200], True)],
)
async def test_paging_is_offered_only_if_the_text_does_not_fit(tmp_path, body, has_more):
    async with editing(tmp_path, SAMPLE["legacy"], size=(120, 30)) as ui:
        dialog = Choose("Go on?", [Option("Yes", True)], [Paragraph(text) for text in body])
        await ui.app.push_screen(dialog)
        await ui.shows("Go on?")
        assert ("pgdn read more" in await ui.screen()) == has_more
        await ui.press("escape")
