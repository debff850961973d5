import shutil
from contextlib import asynccontextmanager

import pytest

from evalset._features.diff.review import Baseline, collect_sets
from evalset_tui.app import review_app
from evalset_tui.features.review.screen import ReviewScreen
from support.driver import Do, driving, via_palette
from support.files import (
    SAMPLE,
    agent,
    legacy_case,
    legacy_set,
    read_json,
    user,
    write_json,
)
from support.platforms import needs_program
from support.repository import Repository
from support.sdk import transcript


def shop(answer="It has shipped.", prompt="Can I cancel it?", *more, **keys):
    history = [[user("Where is it?"), agent(answer)]]
    first = legacy_case(id="first", name="First")
    return legacy_set(first, legacy_case(history, prompt, name="Late"), *more, **keys)


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")


@pytest.fixture
def path(repo):
    path = write_json(repo.root / "eval-sets" / "set.json", shop())
    repo.commit()
    return write_json(path, shop("It has arrived.", "Can I return it?"))


@asynccontextmanager
async def reviewing(folder, size=(160, 45)):
    app = review_app(collect_sets(Baseline(), folder, None), Baseline(), folder)
    async with driving(app, folder, size) as ui:
        await ui.shows("Review")
        yield ui


@pytest.mark.parametrize("size", [(160, 45), (80, 24)])
async def test_step_through_changes_and_revert_one(editor, path, size):
    async with editor(path, size=size) as ui:
        await ui.press(Do("review"))
        await ui.shows("1 of 2 · history, turn 2, text: changed")
        lines = (await ui.screen()).split("\n")
        assert any(
            "- Agent  It has shipped." in x and "+ Agent  It has arrived." in x for x in lines
        )
        assert any("= First " in line for line in lines)
        await ui.press(">", "delete", "ctrl+s")
        await ui.shows("Saved set.json")
        assert transcript(path, 1)[1:3] == ["assistant: It has arrived.", "user: Can I cancel it?"]
        await ui.press("ctrl+z")
        await ui.shows("+ User   Can I return it?")


async def test_reverting_a_case_leaves_git_nothing_to_show(editor, repo, path):
    write_json(path, shop("x", "y", legacy_case(id="new", name="New"), name="Renamed"))
    async with editor(path) as ui:
        await ui.press(
            Do("review"), "delete", ">", Do("review_revert_case"), ">", "delete", "ctrl+s"
        )
        await ui.shows("0 of 2 cases differ")
    assert repo.git("status", "--porcelain") == ""


async def test_long_names_in_the_list_show_where_they_differ(editor, path):
    name = "Refund for an order from {} that arrived late or damaged"
    cases = [legacy_case(id=place, name=name.format(place)) for place in ("Norway", "Sweden")]
    write_json(path, shop("It has shipped.", "Can I cancel it?", *cases))
    async with editor(path, size=(120, 30)) as ui:
        await ui.press(Do("review"))
        await ui.shows("2 of 4 cases differ")
        listed = "".join(line[:34] for line in (await ui.screen()).split("\n"))
        assert "Norway" in listed and "Sweden" in listed


async def test_jump_into_editing_and_come_back(editor, path):
    async with editor(path) as ui:
        await ui.press(Do("review"), "enter")
        await ui.type(" Enjoy!")
        await ui.press("escape", Do("review"))
        await ui.shows("+ Agent  It has arrived. Enjoy!")
        await ui.press("2")
        await ui.shows("- Agent  It has arrived.")
        await ui.press("escape")
        assert ui.app.screen is ui.editor


@needs_program("git")
async def test_outside_git_the_saved_file_is_the_baseline(editor):
    async with editor(SAMPLE["v1"], case="Greeting") as ui:
        await ui.press("enter", "!", "escape", Do("review"))
        await ui.shows("saved file: this is not inside a git repository")
        await ui.press("delete")
        await ui.shows("0 of")
        await ui.press("ctrl+s")
    assert ui.saved_bytes == ui.original_bytes


async def test_the_pending_conversion_shows_its_losses_and_can_be_saved(editor):
    lossy = legacy_case(prompt=user("Hi", mood="glad"), id="odd", name="Odd")
    async with editor(shop("a", "b", lossy)) as ui:
        await ui.command("review the conversion")
        await ui.shows('"mood" has no place')
        lines = (await ui.screen()).split("\n")
        assert any("! Odd" in line and "lossy" in line for line in lines)
        await ui.press("delete")
        await ui.shows("nothing to revert")
        await ui.press("ctrl+s", "v", "a", "enter")
        await ui.shows("Saved set-v1.json as v1")
    assert read_json(ui.path.with_name("set-v1.json"))["version"] == "1.0"
    assert ui.saved_bytes == ui.original_bytes


async def test_an_edit_after_a_migration_is_reverted_in_the_new_format(editor, cli, path):
    cli("convert", path, "--to", "v1", "--in-place")
    async with editor(path) as ui:
        await ui.press(Do("review"), "delete", "ctrl+s")
        await ui.shows("Saved set.json as v1")
    assert transcript(path, 1)[1:3] == ["assistant: It has shipped.", "user: Can I return it?"]


async def test_read_only_changes_and_writes_nothing(editor, path):
    async with editor(path, read_only=True) as ui:
        await ui.press(Do("review"), "delete")
        await ui.shows("--read-only")
        await ui.run("review_write")
        await ui.shows("Nothing is written")
        assert not ui.document.dirty


async def test_a_folder_is_reviewed_set_by_set_without_losing_a_revert(repo, path):
    other = shutil.copy(path, path.with_name("the other.json"))
    write_json(other, shop(id="other"))
    repo.git("add", other)
    repo.git("commit", "-qm", "Add")
    write_json(other, shop("Gone.", id="other"))
    async with reviewing(repo.root) as ui:
        await ui.press(Do("review_revert_case"), ">", "delete")
        await ui.shows("set.json has unsaved changes")
        await ui.press("s")
        await ui.shows("Reverted history, turn 2")
        await ui.press("q")
        await ui.shows("the other.json has unsaved changes")
        await ui.press("k")
        assert isinstance(ui.app.screen, ReviewScreen)
        await ui.press("q", "s")
        assert ui.app._exit
    assert repo.git("status", "--porcelain") == ""


async def test_editing_another_set_of_the_folder_after_discarding(repo, path):
    other = write_json(path.with_name("z.json"), shop(id="z"))
    async with reviewing(repo.root) as ui:
        await ui.press(Do("review_revert_case"), ">", ">", "enter", "d")
        await ui.shows("goes back to the review")
        assert (ui.document.path, ui.session.case.name) == (other, "First")
        await ui.press(Do("review"))
        await ui.shows("3 of 4 cases differ")


async def test_the_summary_follows_the_last_change(repo, path, tmp_path):
    async with reviewing(repo.root) as ui:
        await ui.press(">", ">")
        await ui.shows("• Late: changed")
        shown = await ui.screen()
        assert not any(markup in shown for markup in ("##", "**", "`", "<details"))
        await ui.press("y", *via_palette("review_write"), "ctrl+a", "backspace")
        await ui.paste(str(tmp_path / "out.md"))
        await ui.press("enter")
        await ui.shows("Wrote the summary")
        assert "- `Late`: **changed**" in ui.app.clipboard
        assert (tmp_path / "out.md").read_text(encoding="utf-8") == ui.app.clipboard


async def test_every_key_is_safe_on_broken_deleted_and_hostile_sets(repo, path):
    name = "[/] [@click=app.quit]\x1b[2J"
    write_json(repo.root / "gone.json", shop(id="gone"))
    write_json(repo.root / "odd.json", legacy_set(7, legacy_case(name=name), id="odd"))
    repo.commit()
    (repo.root / "gone.json").unlink()
    write_json(repo.root / "odd.json", legacy_set([], legacy_case(name=name, inputs=3), id="odd"))
    (repo.root / "torn.json").write_text('{"id": "x", "evaluations": [', encoding="utf-8")
    async with reviewing(repo.root, (100, 30)) as ui:
        await ui.press("home")
        for _ in range(13):
            await ui.press(
                "down", "pagedown", "delete", "ctrl+z", Do("review_revert_case"), "ctrl+z"
            )
            assert "\x1b" not in await ui.screen()
        await ui.press(
            "space",
            "3",
            "2",
            "1",
            "<",
            "?",
            "escape",
            *via_palette("review_revision"),
            "x",
            "enter",
        )
        await ui.shows('unknown revision "x"')


@pytest.mark.parametrize(
    ("keys", "tab", "text"),
    [
        ({"name": "Tardy"}, "details", "Tardy"),
        ({"simulationInstructions": "Fail"}, "simulation", "Fail"),
        ({"expectedAgentBehavior": "Polite"}, "conversation", "Polite"),
        ({"response": [agent("Bye")]}, "conversation", "Bye"),
        ({"inputs": {"locale": "fr"}}, "conversation", "fr"),
    ],
)
async def test_editing_starts_at_the_change(editor, cli, repo, format, keys, tab, text):
    path = repo.root / "set.json"
    write_json(path, legacy_set(legacy_case(simulateTools=True)))
    repo.commit()
    write_json(path, legacy_set(legacy_case(simulateTools=True, **keys)))
    cli("convert", path, "--to", format, "--in-place")
    async with editor(path) as ui:
        await ui.press(Do("review"), "enter")
        assert (ui.document.selection.tab, bool(ui.session.field)) == (tab, True)
        assert text in ui.editor.field.text


async def test_the_mouse_picks_a_change_and_f_widens_to_a_folder(editor, repo, path):
    write_json(repo.root / "more.json", shop(id="more"))
    async with editor(path) as ui:
        await ui.press(Do("review"))
        await ui.shows("Can I return it?")
        lines = (await ui.screen()).split("\n")
        y = next(at for at, line in enumerate(lines) if "Can I return it?" in line)
        await ui.pilot.click(offset=(lines[y].index("return"), y))
        await ui.shows("2 of 2 · prompt, text: changed")
        await ui.pilot.click(offset=(lines[0].index("saved file"), 0))
        await ui.shows("0 of 2 cases differ")
        await ui.press("1", *via_palette("review_folder"), "ctrl+a", "backspace")
        await ui.paste(str(repo.root))
        await ui.press("enter")
        await ui.shows("3 of 4 cases differ")


async def test_d_shows_the_edits_after_a_look_at_the_conversion(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        await ui.command("review the conversion")
        await ui.shows("Migrate to v1  Each case is shown before and after")
        await ui.press("escape", "enter", "!", "escape", Do("review"))
        await ui.shows("1 of 12 cases differs")


async def test_a_changed_evaluator_is_a_stop(repo, path):
    write_json(path, shop())
    settings = {"version": "1.0", "id": "a", "evaluatorTypeId": "uipath-exact-match"}
    file = write_json(
        repo.root / "evaluators/a.json", settings | {"evaluatorConfig": {"negated": False}}
    )
    repo.commit()
    write_json(file, settings | {"evaluatorConfig": {"negated": True}})
    async with reviewing(repo.root) as ui:
        await ui.shows("1 of 1 · evaluator file (for a), evaluatorConfig.negated: changed")
        screen = await ui.screen()
        assert "1 evaluator file differs" in screen and "not the agent" in screen
        await ui.press("delete")
        await ui.shows("Use git restore")
        await ui.press("enter")
        await ui.shows("goes back to the review")
        assert ui.document.selection.tab == "evaluators"


async def test_a_long_comparison_says_how_far_it_has_come(path, monkeypatch):
    said = []
    monkeypatch.setattr("evalset_tui.shell.jobs._Job.report", lambda _, text: said.append(text))
    async with reviewing(path.parent) as ui:
        await ui.press("3")
        await ui.shows("Migrate to v1  Each case is shown before and after")
    assert said.index("converting case 2 of 2 in set.json") < said.index(
        "comparing case 1 of 2 in set.json"
    )


async def test_an_unchanged_set_takes_one_line_in_a_folder(repo, path):
    write_json(path, shop())
    write_json(path.with_name("quiet.json"), legacy_set(legacy_case(name="Untouched")))
    repo.commit()
    write_json(path, shop("It has arrived."))
    async with reviewing(repo.root) as ui:
        await ui.press("delete")
        screen = await ui.screen()
    assert "quiet.json" in screen and "Untouched" not in screen and "= First" in screen


async def test_a_set_that_cannot_be_converted_is_named_without_its_path(editor):
    async with editor(legacy_set(legacy_case(inputs=[]))) as ui:
        await ui.command("review the conversion")
        await ui.shows("✗ set.json:")


async def test_the_review_follows_the_file(repo, path, monkeypatch):
    monkeypatch.setattr("evalset_tui.files.reload.POLL", 0.05)
    async with reviewing(repo.root) as ui:
        write_json(path, shop("It is lost."))
        await ui.shows("+ Agent  It is lost.")
        await ui.press("delete")
        theirs = write_json(path, shop("It was found.")).read_bytes()
        await ui.press("ctrl+s", "end", "enter")
        await ui.shows("+ Agent  It was found.")
        assert "Reloaded set.json" in await ui.screen() and path.read_bytes() == theirs


async def test_edits_left_in_another_set_are_offered_before_a_revert(editor, repo, path):
    other = write_json(path.with_name("two.json"), shop(id="two"))
    async with editor(other, case="First", abandon=True) as ui:
        await ui.press("enter", "!")
    async with reviewing(repo.root) as ui:
        await ui.press(">", ">", ">", Do("review_revert_case"))
        await ui.shows("Restore unsaved edits?")
        await ui.press("escape")
        await ui.shows("Reverted")
        assert ui.app.screen_stack[-2] is ui.editor


async def test_reverting_a_renumbered_case_does_not_repeat_an_id(editor, repo):
    def numbered(*prompts):
        cases = (legacy_case([], text, name=text[:3], id=f"test-{at}") for at, text in prompts)
        return legacy_set(*cases)

    path = write_json(repo.root / "eval-sets/set.json", numbered((1, "One"), (2, "Two")))
    repo.commit()
    write_json(path, numbered((1, "New"), (2, "One"), (3, "Two, edited")))
    async with editor(path, case="Two") as ui:
        await ui.press(Do("review"), "]", "]", Do("review_revert_case"))
        await ui.shows('except its id, which "One" has now')
        await ui.press(Do("review_revert_case"))
        await ui.shows("Revert it first")
        await ui.press("ctrl+s")
    assert [case["id"] for case in read_json(path)["evaluations"]] == ["test-1", "test-2", "test-3"]
    assert "edited" not in path.read_text()


@pytest.mark.parametrize(
    "edit", [["enter", "!", "escape"], ["escape", *via_palette("delete_case")]]
)
@pytest.mark.parametrize("baseline", ["1", "2"])
async def test_a_full_revert_leaves_nothing_unsaved(editor, repo, path, edit, baseline):
    repo.commit()
    async with editor(path, case="Late") as ui:
        await ui.press(*edit, Do("review"), baseline)
        assert "unsaved" in await ui.screen()
        await ui.press(Do("review_revert_case"))
        assert "unsaved" not in await ui.screen() and ui.session.case.name == "Late"
        await ui.press("ctrl+z")
        assert ui.document.dirty
