"""`evalset demo`."""

from support.files import SAMPLE, SAMPLES


def test_it_fills_an_empty_folder_and_then_refuses_it(cli, tmp_path):
    assert cli("demo", tmp_path)[0] == 0
    copy = tmp_path / SAMPLE["legacy"].relative_to(SAMPLES)
    assert copy.read_bytes() == SAMPLE["legacy"].read_bytes()
    copy.unlink()
    message = f"{tmp_path}: error: this folder is not empty; name a new one\n"
    assert cli("demo", tmp_path) == (2, "", message)
    assert not copy.exists()


def test_a_file_is_refused_and_kept(cli, tmp_path):
    (file := tmp_path / "notes.txt").write_text("mine")
    code, _, message = cli("demo", file)
    assert (code, file.read_text()) == (2, "mine")
    assert message.startswith(f"{file}: error: cannot use it as a folder: ")
