"""Running a README and examples as they are written."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from PIL import Image


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


def printed(command, folder, **env):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.check_output(command, cwd=folder, env={**os.environ, "PATH": path, **env}, text=True)


def check_readme(readme, url, folder):
    _, curl, command = blocks(readme, "sh")
    assert json.loads(printed(["sh", "-ec", curl.replace("localhost:8000", url)], folder))["label"] == "nightstand"
    assert "object  chair" in printed(["sh", "-ec", command], folder)
    assert Image.open(folder / "answer.png").width > 1000
    (program,) = blocks(readme, "python")
    assert printed([sys.executable, "-c", program], folder).startswith("chair ")


def check_example(example, lines, url, folder, **env):
    output = printed([sys.executable, example, *[url] * ("client" in example.name)], folder, **env)
    assert [line for line in lines if line not in output] == [], output
