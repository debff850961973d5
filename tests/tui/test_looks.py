"""Nothing on screen is clipped, too faint to read, or told by colour alone."""

import pytest
from rich.cells import cell_len
from textual.color import Color

from evalset_tui.features.problems.service import ProblemService
from evalset_tui.ui.styles import BACKGROUNDS, STYLES, _contrast, resolve_style
from evalset_tui.ui.wrap import wrap
from support.driver import Do
from support.files import SAMPLE, legacy_case, legacy_set, write_json

NARROW = (80, 24)
FAMILY = "\N{MAN}\u200d\N{WOMAN}\u200d\N{GIRL}"


async def test_every_ink_can_be_read_in_every_theme(editor):
    assert _contrast(Color(118, 118, 118), Color(255, 255, 255)) == pytest.approx(4.54, abs=0.01)
    async with editor(legacy_set(), size=NARROW) as ui:
        for theme in [each for each in ui.app.available_themes if "ansi" not in each]:
            ui.app.theme = theme
            await ui.pilot.pause(0)
            for ink in STYLES.keys() - {"faint"}:
                for background in BACKGROUNDS:
                    style = resolve_style(ui.editor.outline, ink, background)
                    pen, paper = map(Color.from_rich_color, (style.color, style.bgcolor))
                    assert _contrast(pen, paper) >= 4.5, (theme, ink, background)


@pytest.mark.parametrize(
    ("text", "width", "lines"),
    [
        ("Yes. 已经发货了", 10, ["Yes. 已经", "发货了"]),
        ("已经发货。好", 8, ["已经发", "货。好"]),
        ("已经 shipped", 10, ["已经 ", "shipped"]),
        (f"abcdef{FAMILY}d", 9, ["abcdef", f"{FAMILY}d"]),
    ],
)
def test_chinese_breaks_anywhere_but_before_a_stop(text, width, lines):
    assert wrap(text, width) == lines
    assert max(map(cell_len, lines)) <= width


async def test_a_long_file_name_leaves_room_for_the_case_and_the_news(editor, tmp_path):
    cases = legacy_case(name="Late order"), legacy_case(prompt="", id="two", name="Two")
    path = write_json(tmp_path / f"{'客户' * 20}-final.json", legacy_set(*cases))
    async with editor(path, size=NARROW) as ui:
        await ui.shows("1 warning")
        header = (await ui.screen()).split("\n")[0]
        assert "-final.json · legacy · 1/2 Late order · 1 warning" in header
        await ui.press("ctrl+d", "ctrl+a", Do("filter"), "o")
        await ui.shows("3 found · 3 marked · 1 warning")


async def test_a_notice_has_a_sign_besides_its_colour(editor):
    async with editor(SAMPLE["legacy"], size=NARROW) as ui:
        for key, start in [(Do("problems"), "✓ No problems"), ("f6", "✗ No scores yet")]:
            await ui.press(key)
            assert (await ui.screen()).split("\n")[-2].strip().startswith(start)


async def test_the_palette_is_as_tall_as_its_list(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        await ui.press("ctrl+p")
        await ui.screen()
        frame, options = (ui.app.screen.query_one(each) for each in (".frame", "OptionLines"))
        assert frame.content_region.bottom == options.region.bottom


async def test_the_preview_of_an_empty_set_says_what_to_do(editor):
    async with editor(legacy_set()) as ui:
        assert "Add a case" in await ui.pane("preview")


async def test_the_selected_problem_is_shown_whole(editor):
    cases = [
        legacy_case(id=name, name=name * 30, simulationInstructions="Say yes.") for name in "ABC"
    ]
    async with editor(legacy_set(*cases), size=NARROW) as ui:
        [problem] = (await ui.session.service(ProblemService).current()).problems_by_case[
            ui.document.cases[0].key
        ]
        await ui.press(Do("problems"))
        lines = (await ui.screen()).split("\n")
        selected = " ".join(line.partition("▌")[2][:-4] for line in lines[5:] if "▌" in line)
        assert problem.message in " ".join(selected.replace(problem.code, "").split())
        y = next(at for at, line in enumerate(lines) if "! BBB" in line)
        await ui.pilot.click(offset=(10, y))
        await ui.shows("2/3 BBB")


async def test_a_long_name_is_seen_whole_while_it_is_changed(editor):
    name = "First " + "很长的名字 " * 12 + "last"
    async with editor(legacy_set(legacy_case(name=name)), size=NARROW) as ui:
        await ui.press("f2")
        field = (await ui.screen()).partition("Case name")[2]
        assert "First" in field and "last" in field


@pytest.mark.parametrize("lead", ["", "x"])
async def test_a_notice_loses_no_wide_character_at_the_panes_edges(editor, lead):
    async with editor(legacy_set()) as ui:
        ui.session.say(message := lead + "订单" * 35)
        await ui.shows(message)
        assert "New chat" in (await ui.screen()).split("\n")[-1]


async def test_the_pane_with_the_focus_is_told_without_colour(editor):
    async with editor(SAMPLE["legacy"]) as ui:
        for title in ["Cases", "Conversation", "Migrated to v1"]:
            await ui.screen()
            strip = ui.editor._compositor.render_strips()[1]
            assert [each.text.strip() for each in strip if each.style.reverse] == [title]
            await ui.press("tab")


async def test_long_names_show_where_they_differ(editor):
    names = [f"Simulated web search, {word} history of the chat" for word in ("no", "with", "天気")]
    cases = [legacy_case(id=name, name=name) for name in names]
    async with editor(legacy_set(*cases), size=(90, 30)) as ui:
        await ui.press("escape")
        lines = (await ui.pane("cases")).split("\n")[1:4]
    assert [line.partition("…")[2].split()[0] for line in lines] == ["no", "with", "天気"]
