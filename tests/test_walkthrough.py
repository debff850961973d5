"""A reader who follows docs/walkthrough.md sees what it says, with the real runner."""

from support.files import ROOT
from support.platforms import needs_program
from support.walkthrough import follow_walkthrough


@needs_program("git")
async def test_the_walkthrough(tmp_path):
    pictures = set()

    async def note_picture(ui, path):
        pictures.add(path)

    await follow_walkthrough(tmp_path, note_picture)
    assert pictures == set((ROOT / "docs" / "images").iterdir())
