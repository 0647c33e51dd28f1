"""Imports run one way, and heavy libraries load only for the work that needs them."""

import ast
import subprocess
import sys
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

import corrgan

PACKAGE = Path(corrgan.__file__).parent
SOURCES = list(PACKAGE.rglob("*.py"))
# A package may import from earlier layers only. Modules at the top level are the first.
LAYERS = [
    {"matrix"},
    {"solvers"},
    {"io", "generators"},
    {"simulation"},
    {"data"},
    {"linear", "evaluation"},
    {"nulls", "networks"},
    {"training"},
    {"mixture", "forecasting"},
    {"gan"},
    {"cli", "nn", "nn.py"},
    {"__main__.py"},
]
HEAVY = {
    "numba",
    "torch",
    "lightning",
    "hydra",
    "wandb",
    "matplotlib",
    "scipy",
    "pandas",
    "pyarrow",
    "tqdm",
}


def layer(part):
    return next((number for number, parts in enumerate(LAYERS) if part in parts), -1)


def imports():
    """Each module's place in the package, with every dotted name that it imports anywhere."""
    for file in SOURCES:
        place = file.relative_to(PACKAGE)
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
                yield from ((place, (prefix + name.name).split(".")) for name in node.names)


def test_every_package_has_a_layer():
    packages = {file.parent.name for file in PACKAGE.glob("*/__init__.py")}
    assert packages <= set().union(*LAYERS)


def test_imports_run_one_way():
    def allowed(importer, name):
        if len(name) == 1:  # the top level's lazy names reach every layer
            return importer == "cli"
        return name[1] == importer or layer(name[1]) < max(layer(importer), 0)

    own = [(place, name) for place, name in imports() if name[0] == "corrgan"]
    assert own
    assert [(place, name) for place, name in own if not allowed(place.parts[0], name)] == []


def test_no_modules_import_each_other_in_a_cycle():
    """Imports inside functions count too, and a package's name leads to the module behind it."""
    graph = {dotted(file.relative_to(PACKAGE)): set() for file in SOURCES}
    homes = dict(exports())
    for place, parts in imports():
        name = ".".join(parts)
        while name in homes:
            name = homes[name]
        graph[dotted(place)] |= graph.keys() & {name, name.rpartition(".")[0]}
    assert "corrgan.evaluation.page" in graph["corrgan.evaluation.report"]
    TopologicalSorter(graph).prepare()  # its CycleError names the modules


def dotted(place):
    return ".".join(("corrgan", *place.with_suffix("").parts))


def exports():
    for stub in PACKAGE.rglob("__init__.pyi"):
        package = dotted(stub.relative_to(PACKAGE)).removesuffix(".__init__")
        for node in ast.parse(stub.read_text("utf-8")).body:
            for name in node.names if getattr(node, "module", None) else []:
                yield f"{package}.{name.name}", f"{package}.{node.module}.{name.name}"


def test_only_the_trained_models_import_torch():
    users = {place.parts[0] for place, name in imports() if name[0] in ("torch", "lightning")}
    assert users == {"networks", "training", "mixture", "forecasting", "gan"}


@pytest.mark.parametrize(
    "work",
    [
        "pass",
        "cg.check(cg.nearest(cg.steer(cg.Moments(5, 0.3, 0.1).sample(rng=0), mean=0.5)))",
        "[g.sample(2) for g in (cg.LKJ(4), cg.BetaVine(4, 2, 2), cg.RandomVectors(4, 2),"
        " cg.Factor(4, 2), cg.LogMatrix(4, 0, 0.1), cg.Spectrum([0.5, 1.5]),"
        " cg.Distribution(4, [0.1, 0.2]), cg.NoisyTemplate(cg.block_template([4], 0.2), 0.1))]",
        "from corrgan.cli.main import main;"
        "assert main('sample moments --dim 5 --mean 0.3 --std 0.1'.split()) == 0",
    ],
    ids=["import", "tools", "generators", "command"],
)
def test_classical_work_loads_nothing_heavy(work):
    script = (
        f"import sys, corrgan as cg; {work}; sys.exit(' '.join({HEAVY} & set(sys.modules)) or None)"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
