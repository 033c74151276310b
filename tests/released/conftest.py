import json
import os
import shutil
import subprocess
import sys

import pytest

from tests.support.processes import ROOT

COMMIT = "4cd4611"


@pytest.fixture(scope="session")
def release(tmp_path_factory):
    """The files of 0.1.0, from git."""
    if not (ROOT / ".git").exists():
        pytest.skip("needs the git history")
    folder = tmp_path_factory.mktemp("release")
    subprocess.run(["git", "archive", "--output", folder / "files.zip", COMMIT], cwd=ROOT, check=True)
    shutil.unpack_archive(folder / "files.zip", folder)
    return folder


@pytest.fixture(scope="session")
def released_commands(release):
    """Runs offline commands with the code of 0.1.0."""
    path = os.pathsep.join(str(release / part) for part in ("service", "training", "model_store"))
    env = {name: value for name, value in os.environ.items() if name != "VANTAGE3D_DATA"} | {"PYTHONPATH": path}
    program = (
        "import json, sys\n"
        "from vantage3d.runtime import store\n"  # which only 0.1.0 has
        "from vantage3d_training.commands import app\n"
        "for words in json.loads(sys.argv[1]):\n"
        "    app(words, standalone_mode=False)\n"
    )

    def run(*commands):
        words = json.dumps([list(map(str, command)) for command in commands])
        subprocess.run([sys.executable, "-c", program, words], cwd=release, env=env, check=True)

    return run
