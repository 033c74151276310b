"""Check that all which the service needs has a wheel for each platform, at the versions in constraints.txt.

    python deploy/check_wheels.py [EXTRA ...]

pip judges a requirement's marker by the machine that it runs on, so this follows the requirements itself.
"""

import email
import subprocess
import sys
import tempfile
import tomllib
import zipfile
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PYTHON = "3.11"


def manylinux(machine):
    return [f"manylinux2014_{machine}", *(f"manylinux_2_{minor}_{machine}" for minor in range(5, 29))]


PLATFORMS = {
    "Linux on x86-64": (manylinux("x86_64"), "linux", "Linux", "x86_64"),
    "Linux on aarch64": (manylinux("aarch64"), "linux", "Linux", "aarch64"),
    "macOS 14 on Arm": (["macosx_14_0_arm64"], "darwin", "Darwin", "arm64"),
    "Windows on x86-64": (["win_amd64"], "win32", "Windows", "AMD64"),
}


def download(names, tags, folder):
    """The requirements that each wheel in the folder states."""
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={PYTHON}", f"--dest={folder}"]
    options += [f"--constraint={ROOT / 'constraints.txt'}", *(f"--platform={tag}" for tag in tags)]
    subprocess.run([sys.executable, "-m", "pip", "download", *options, *names], check=True)
    stated = {}
    for path in Path(folder).glob("*.whl"):
        with zipfile.ZipFile(path) as wheel:
            name = next(name for name in wheel.namelist() if name.endswith(".dist-info/METADATA"))
            metadata = email.message_from_bytes(wheel.read(name))
        stated[canonicalize_name(metadata["Name"])] = metadata.get_all("Requires-Dist", [])
    return stated


def needed(requirements, tags, system, system_name, machine):
    """Every package, once each has been downloaded."""
    environment = {"sys_platform": system, "platform_system": system_name, "platform_machine": machine}
    environment |= {"python_version": PYTHON, "os_name": "nt" if system == "win32" else "posix"}

    def wanted(lines, extra):
        applying = (
            each
            for each in map(Requirement, lines)
            if not each.marker or each.marker.evaluate(environment | {"extra": extra})
        )
        return {(canonicalize_name(each.name), extra) for each in applying for extra in ("", *each.extras)}

    done = set()
    new = wanted(requirements, "")
    with tempfile.TemporaryDirectory() as folder:
        while new:
            stated = download(sorted({name for name, _ in new}), tags, folder)
            done |= new
            new = {each for name, extra in new for each in wanted(stated[name], extra)} - done
    return {name for name, _ in done}


if __name__ == "__main__":
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    requirements = project["dependencies"] + [
        line for extra in sys.argv[1:] for line in project["optional-dependencies"][extra]
    ]
    pinned = {
        canonicalize_name(line.partition("==")[0]) for line in (ROOT / "constraints.txt").read_text().splitlines()
    }
    for title, platform in PLATFORMS.items():
        packages = needed(requirements, *platform)
        print(f"{title}: {len(packages)} wheels; not pinned: {', '.join(sorted(packages - pinned)) or 'none'}")
