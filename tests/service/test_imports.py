"""Imports point one way."""

import ast
from pathlib import Path

import vantage3d

PACKAGE = Path(vantage3d.__file__).parent
LAYERS = [
    {"__main__"},
    {"cli"},
    {"api", "terminal", "pictures"},
    {"grounder"},
    {"answering"},
    {"storage", "runtime", "scene", "language", "demo"},
    {"clouds", "schemas"},
    {"geometry"},
    {"settings", "timing"},
    {"errors", "__version__"},
]
DEPTH = {name: depth for depth, layer in enumerate(LAYERS) for name in layer}
ONLY_IN = {"vantage3d_training": {"cli"}, "vantage3d_client": set(), "torch": {"runtime"}} | {
    library: {"api"} for library in ("fastapi", "starlette", "uvicorn", "prometheus_client")
}


def imports():
    """For every import in the package, lazy ones too: its file, that file's part, and the dotted name's pieces."""
    for path in PACKAGE.rglob("*.py"):
        part = path.relative_to(PACKAGE).parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom) and part != "__init__":
                assert not getattr(node, "level", 0), f"{path} has a relative import"
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((path.name, part, (prefix + alias.name).split(".")) for alias in node.names)


def test_no_part_imports_one_above_it():
    inward = [(file, part, name[1]) for file, part, name in imports() if name[0] == "vantage3d"]
    assert inward
    assert [(file, target) for file, part, target in inward if DEPTH[target] < DEPTH[part]] == []


def test_http_torch_and_training_stay_where_they_belong():
    assert [(file, name[0]) for file, part, name in imports() if part not in ONLY_IN.get(name[0], {part})] == []
