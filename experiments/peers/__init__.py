"""Other tools, each run by a script of this folder in an environment of its own."""

import subprocess
import sys
import tempfile
import venv
from importlib.metadata import version
from pathlib import Path
from typing import Any

import joblib

from experiments.metering import metered

HERE = Path(__file__).parent
# Models travel as pickles, so the libraries behind them are the releases that we run.
ENVIRONMENTS = {
    "tables": (["anchor-exp==0.0.2.0", "lime", "shap"], ["scikit-learn", "numpy", "pandas", "xgboost-cpu"]),
    "lens": (["torch-explain==1.5.1"], ["numpy", "scikit-learn", "torch"]),
    "pyxai": (["pyxai==2.0.1"], ["joblib", "numpy", "pandas", "scikit-learn"]),
    "rex": (["rex-xai==0.4.1"], ["joblib", "torch"]),
}


def run_peer(environment: str, script: str, **job: Any) -> Any:
    return metered_peer(environment, script, **job)[0]


def metered_peer(environment: str, script: str, **job: Any) -> tuple[Any, float]:
    return run_job([_python(environment), "-P", HERE / f"{script}.py"], job)


def run_job(command: list[Any], job: Any, place: Path | None = None) -> tuple[Any, float]:
    """The command loads the job from the file that it is given, and writes its answer there. That, and its peak MB."""
    with tempfile.TemporaryDirectory() as folder:
        joblib.dump(job, path := Path(folder) / "job.joblib")
        run = metered([*command, path], cwd=place or folder)
        return joblib.load(path), run.megabytes


def make_importable(environment: str) -> None:
    """For when a peer's own objects are needed. Our libraries come first, and it adds only what we lack."""
    sys.path += map(str, _python(environment).parents[1].glob("lib/*/site-packages"))


def _python(name: str) -> Path:
    folder, (peers, shared) = HERE.parent / ".environments" / name, ENVIRONMENTS[name]
    python, wanted = folder / "bin/python", [*peers, *(f"{p}=={version(p).split('+')[0]}" for p in shared)]
    if not (stamp := folder / "installed.txt").exists() or stamp.read_text().split() != wanted:
        venv.create(folder.resolve(), with_pip=True, symlinks=True)
        subprocess.run([python, "-m", "pip", "install", "-q", *wanted], check=True)
        stamp.write_text("\n".join(wanted))
    return python
