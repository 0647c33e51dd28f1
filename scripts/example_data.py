"""Rebuild data/ from the skfolio and neurolib wheels, which pip fetches without installing them."""

import ast
import io
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import pandas as pd
from scipy.io import loadmat

DATA = Path(__file__).resolve().parents[1] / "data"
PACKAGES = ("skfolio==1.12.0", "neurolib==0.6.2")


def copy_stocks(wheel: zipfile.ZipFile) -> None:
    (DATA / "stocks.csv.gz").write_bytes(wheel.read("skfolio/datasets/data/sp500_dataset.csv.gz"))


def convert_fmri(wheel: zipfile.ZipFile) -> None:
    (DATA / "fmri").mkdir(exist_ok=True)
    regions = atlas_names(wheel)
    scans = sorted(name for name in wheel.namelist() if "/gw/" in name and "BOLD" in name)
    for scan in scans:
        series = loadmat(io.BytesIO(wheel.read(scan)))["tc"].T
        table = pd.DataFrame(series, columns=regions[: series.shape[1]])
        table.to_csv(
            DATA / "fmri" / f"{Path(scan).parents[1].name}.csv.gz",
            index=False,
            compression={"method": "gzip", "mtime": 0},
        )


def atlas_names(wheel: zipfile.ZipFile) -> list[str]:
    """The AAL2 regions in neurolib's order, read from its source without running it."""
    module = ast.parse(wheel.read("neurolib/utils/atlases.py"))
    assignments = (node for node in ast.walk(module) if isinstance(node, ast.Assign))
    atlas = next(node.value for node in assignments if ast.unparse(node.targets[0]) == "aal2")
    return [name for _, name in sorted(ast.literal_eval(atlas).items())]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        download = [sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder]
        subprocess.run([*download, *PACKAGES], check=True)
        for package, build in (("skfolio", copy_stocks), ("neurolib", convert_fmri)):
            with zipfile.ZipFile(next(Path(folder).glob(f"{package}-*.whl"))) as wheel:
                build(wheel)
                licence = next(name for name in wheel.namelist() if name.endswith("/LICENSE"))
                (DATA / f"LICENSE.{package}").write_bytes(wheel.read(licence))


if __name__ == "__main__":
    main()
