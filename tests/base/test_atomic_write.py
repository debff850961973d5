import os
import stat
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import evalset
from support.driver import private_copy
from support.files import SAMPLE, read_json
from support.platforms import needs_unix

SAVE_WITHOUT_PRIVILEGES = """
import os, sys, evalset
eval_set = evalset.load(sys.argv[1])
eval_set.name = "Renamed"
if os.getuid() == 0:
    os.setuid(65534)
try:
    eval_set.save()
except evalset.EvalSetError as error:
    print(error.message)
"""


def rename_and_save(path):
    eval_set = evalset.load(path)
    eval_set.name = "Renamed"
    eval_set.save()


@needs_unix("owners and permissions")
def test_a_save_keeps_the_link_the_owner_and_the_permissions(tmp_path):
    path, link = private_copy(tmp_path, SAMPLE["v1"]), tmp_path / "link.json"
    link.symlink_to(path)
    path.chmod(0o640)
    if os.getuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    rename_and_save(link)
    after = path.stat()
    assert (link.is_symlink(), read_json(path)["name"]) == (True, "Renamed")
    assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, *before[4:6])


@needs_unix("syncing a folder")
def test_the_content_is_synced_before_the_rename_and_the_folder_after(tmp_path, monkeypatch):
    path, synced, fsync = private_copy(tmp_path, SAMPLE["v1"]), [], os.fsync

    def spy(descriptor):
        synced.append((stat.S_ISDIR(os.fstat(descriptor).st_mode), b"Renamed" in path.read_bytes()))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", spy)
    rename_and_save(path)
    assert synced == [(False, False), (True, True)]


async def test_a_read_only_file_is_not_replaced(editor):
    async with editor(SAMPLE["legacy"], case="Greeting") as ui:
        ui.path.chmod(0o444)
        await ui.press("enter", "!", "ctrl+q", "s")
        await ui.shows("the file is read-only")
        assert ui.document.dirty and not ui.app._exit
    assert ui.saved_bytes == ui.original_bytes


@needs_unix("owners and permissions")
def test_a_read_only_folder_leaves_the_file_whole():
    with tempfile.TemporaryDirectory() as folder:  # unlike tmp_path, others can reach it
        (path := Path(folder, "set.json")).write_bytes(SAMPLE["v1"].read_bytes())
        path.chmod(0o666)
        os.chmod(folder, 0o555)
        said = subprocess.check_output([sys.executable, "-c", SAVE_WITHOUT_PRIVILEGES, path])
        os.chmod(folder, 0o700)
        assert said == b"cannot write it: permission denied\n"
        assert (path.read_bytes(), os.listdir(folder)) == (SAMPLE["v1"].read_bytes(), ["set.json"])


@needs_unix("named pipes")
def test_a_pipe_is_written_to_and_not_replaced(cli, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_bytes()), daemon=True)
    reader.start()
    assert cli("convert", SAMPLE["v1"], "--to", "v1", "-o", pipe)[0] == 0
    reader.join(30)
    assert (received, pipe.is_fifo()) == ([SAMPLE["v1"].read_bytes()], True)
