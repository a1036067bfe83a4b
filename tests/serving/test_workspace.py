import subprocess
import sys

from lexbert.serving.workspace_file import open_workspace

KILLED_SERVER = """
import os, pathlib, sys
from lexbert.serving.uploads import Upload
from lexbert.serving.workspace_file import open_workspace
workspace = open_workspace(pathlib.Path(sys.argv[1]))
workspace.add_collection(Upload("notes.txt", b"a private note"))
os._exit(0)
"""


def test_a_killed_server_leaves_texts_only_in_the_workspaces_own_file(tmp_path):
    subprocess.run([sys.executable, "-c", KILLED_SERVER, tmp_path / "workbench.db"], check=True)
    assert [file.name for file in tmp_path.iterdir() if b"private" in file.read_bytes()] == ["workbench.db"]
    workspace = open_workspace(tmp_path / "workbench.db")
    assert workspace.file(1).texts() == ["a private note"]
    workspace.close()
