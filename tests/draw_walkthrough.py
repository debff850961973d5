"""Redraws docs/images: `uv run --with pillow tests/draw_walkthrough.py`.

It follows the walkthrough, and draws the screen wherever the page has a picture. It needs the font
DejaVu Sans Mono, which is in Debian's fonts-dejavu-core.
"""

import asyncio
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image, ImageDraw, ImageFont
from rich.cells import cell_len

from support.walkthrough import follow_walkthrough

WIDTH, HEIGHT = 9, 18  # of a cell, in pixels
FONTS = [ImageFont.truetype(f"DejaVuSansMono{weight}.ttf", 15) for weight in ("", "-Bold")]


def draw_text(draw, x, y, text, style):
    fore, back = style.color.get_truecolor(), style.bgcolor.get_truecolor()
    if style.reverse:
        fore, back = back, fore
    end = x + cell_len(text) * WIDTH
    draw.rectangle([x, y, end, y + HEIGHT], fill=back)
    for is_drawn, offset in (style.underline, HEIGHT - 2), (style.strike, HEIGHT // 2):
        if is_drawn:
            draw.line([x, y + offset, end, y + offset], fill=fore)
    for character in text:
        draw.text((x, y), character, font=FONTS[bool(style.bold)], fill=fore)
        x += cell_len(character) * WIDTH


async def draw_screen(ui, path):
    assert Path.cwd().parent.name not in await ui.screen(), f"{path.name} would show a local path"
    image = Image.new("RGB", (ui.app.size.width * WIDTH, ui.app.size.height * HEIGHT))
    draw = ImageDraw.Draw(image)
    for row, strip in enumerate(ui.app.screen._compositor.render_strips()):
        column = 0
        for text, style, _ in strip:
            draw_text(draw, column * WIDTH, row * HEIGHT, text, ui.app.screen.rich_style + style)
            column += cell_len(text)
    image.quantize(128, Image.Quantize.FASTOCTREE).save(path, optimize=True)


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        # Your own settings, such as a theme, must not show in the pictures.
        homes = [f"XDG_{kind}_HOME" for kind in ("CONFIG", "DATA", "STATE")]
        os.environ |= dict.fromkeys([*homes, "WIN_PD_OVERRIDE_LOCAL_APPDATA"], folder)
        asyncio.run(follow_walkthrough(folder, draw_screen))
