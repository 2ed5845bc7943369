"""Builds both sides of a benchmark, and times a command."""

import os
import subprocess
import time
from pathlib import Path
from typing import NamedTuple

BENCHES: Path = Path(__file__).resolve().parent
TARGET: Path = Path(os.environ.get("CARGO_TARGET_DIR", BENCHES.parent / "target")).resolve()
BUILD: list[str] = ["cargo", "build", "--release", "--quiet"]


class Timing(NamedTuple):
    status: int
    output: str
    wall_seconds: float
    cpu_seconds: float
    megabytes: float


def timed(command: list[str], folder: Path = BENCHES.parent, shows_errors: bool = True) -> Timing:
    start = time.perf_counter()
    errors = None if shows_errors else subprocess.DEVNULL
    child = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=errors, text=True)
    output = child.stdout.read() if child.stdout else ""
    _, status, usage = os.wait4(child.pid, 0)
    wall_seconds = time.perf_counter() - start
    cpu_seconds = usage.ru_utime + usage.ru_stime
    return Timing(os.waitstatus_to_exitcode(status), output, wall_seconds, cpu_seconds, usage.ru_maxrss / 1024)


def build_product() -> str:
    """Gives the binary. TRELLIS names another to use."""
    if "TRELLIS" in os.environ:
        return str(Path(os.environ["TRELLIS"]).resolve())
    subprocess.run(BUILD, cwd=BENCHES.parent, check=True)
    return str(TARGET / "release" / "trellis")


def build_baselines() -> Path:
    """Gives the folder of their binaries."""
    subprocess.run([*BUILD, "--target-dir", TARGET / "baselines"], cwd=BENCHES / "baselines", check=True)
    return TARGET / "baselines" / "release"
