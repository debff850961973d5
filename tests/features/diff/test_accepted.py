"""A review starts with what the change accepts."""

import pytest

from support.baselines import saved_line, saved_set, write_baseline
from support.driver import Do
from support.files import v1_case, v1_message, v1_set, write_json
from support.repository import Repository

STEADY = [100] * 5
FACTS = {"say": ["30 days", "free"]}
REFS = ["a", "key-facts"]


def case(id, criteria=None):
    value = v1_case([v1_message("user", id)], id=id, name=id.upper())
    usual = {"a": {"searchText": "within 30 days"}, "key-facts": FACTS}
    return value | {"evaluationCriterias": usual if criteria is None else criteria}


class Project(Repository):
    def write(self, *cases, name="set", refs=REFS):
        value = v1_set(*cases, id=name, evaluatorRefs=refs)
        return write_json(self.root / "eval-sets" / f"{name}.json", value)

    def save(self, *lines, file="baseline.json", **fields):
        return write_baseline(self.root / file, saved_set(*lines, **fields))

    def save_x(self, runs, **fields):
        return self.save(saved_line("x", runs), saved_line("y", [90, 92, 88, 90, 91]), **fields)


@pytest.fixture
def project(tmp_path):
    project = Project(tmp_path / "repo")
    project.write(case("x"), case("y"))
    project.save_x(STEADY)
    project.commit()
    return project


def accepted(out):
    return out.partition("### What this change accepts\n\n")[2].partition("\n\n")[0].splitlines()


def move_y(project, moved):
    project.write(case("x"))
    project.write(moved, name="other")


def rename_baseline(project):
    project.git("mv", "baseline.json", "scores.json")
    project.save_x([0] * 5, file="scores.json")


CHANGES = [
    (lambda p: p.save_x([0] * 5), "went from passing to failing", "was 100, is now 0"),
    (rename_baseline, "went from passing to failing", "`X` in `eval-sets/set.json`"),
    (lambda p: p.save_x([0, *STEADY[1:]]), "perhaps by chance", "80 (passed 4 of 5 runs)"),
    (
        lambda p: p.save(saved_line("x", STEADY), saved_line("y", [20, 30, 25, 10, 20])),
        "scores clearly lower",
        "was 90.2, is now 21",
    ),
    (lambda p: p.save(saved_line("x", STEADY)), "was removed", "no longer in the baseline"),
    (lambda p: (p.write(case("x")), p.save(saved_line("x", STEADY))), "was removed", "`Y`"),
    (lambda p: p.write(case("x")), "1 case was removed", "`Y`"),
    (lambda p: p.save_x(STEADY, judge_model="small"), "another model", "is now small"),
    (
        lambda p: p.save(*map(saved_line, "xy"), saved_line("z", 0)),
        "is new and scores under 100",
        "`Z`",
    ),
    (
        lambda p: p.write(case("x"), case("y", {"key-facts": FACTS})),
        "now checks less",
        "no longer scored by a",
    ),
    (
        lambda p: p.write(case("x"), case("y", case("y")["evaluationCriterias"] | FEWER_FACTS)),
        "now checks less",
        "key-facts say: removed",
    ),
    (
        lambda p: p.write(case("x"), case("y", {"a": {"searchText": "days"}, "key-facts": FACTS})),
        "expects something else",
        "searchText: changed",
    ),
    (lambda p: p.write(case("x"), case("y"), refs=["a"]), "was detached", "`key-facts`"),
    (lambda p: move_y(p, case("y", {"key-facts": FACTS})), "now checks less", "other.json"),
]
FEWER_FACTS = {"key-facts": {"say": ["free"]}}


@pytest.mark.parametrize(("change", "headline", "detail"), CHANGES)
def test_each_weakening_leads_the_summary(project, cli, change, headline, detail):
    change(project)
    code, out, _ = cli("review", project.root)
    first, second = accepted(out)
    assert code == 1 and headline in first and detail in second
    assert "no difference" not in out


def test_a_better_baseline_and_a_moved_case_accept_nothing(project, cli):
    project.save(saved_line("x", STEADY), saved_line("y", STEADY))
    assert cli("review", project.root)[0] == 0
    move_y(project, case("y"))
    moved = saved_set(saved_line("y", STEADY), name="other")
    write_baseline(project.root / "baseline.json", saved_set(saved_line("x", STEADY)), moved)
    code, out, _ = cli("review", project.root)
    assert (code, accepted(out)) == (1, [])


def test_only_the_baseline_of_the_reviewed_sets_counts(project, cli):
    twin = write_json(project.root / "twin/eval-sets/set.json", v1_set(case("x")))
    project.commit()
    project.save_x([0] * 5)
    assert cli("review", twin)[0] == cli("review", project.root / "twin")[0] == 0
    assert cli("review", project.root / "eval-sets")[0] == 1


def test_a_deleted_baseline_is_reported(project, cli):
    (project.root / "baseline.json").unlink()
    assert accepted(cli("review", project.root)[1])[0] == "- **2 cases were removed**"


def test_a_broken_baseline_is_an_error(project, cli):
    path = project.root / "baseline.json"
    path.write_text(path.read_text("utf-8")[:-20], "utf-8")
    code, out, err = cli("review", project.root)
    assert code == 2 and "1 baseline was not compared" in out and "baseline.json" in err


async def test_the_screen_starts_with_it_and_follows_a_revert(project, editor):
    project.save_x([0] * 5)
    async with editor(project.write(case("x"))) as ui:
        await ui.press(Do("review"))
        await ui.shows('1 case went from passing to failing: "X".')
        await ui.shows('1 case was removed: "Y".')
        await ui.press("delete")
        await ui.shows("Reverted")
        assert "1 case was removed" not in await ui.screen()
