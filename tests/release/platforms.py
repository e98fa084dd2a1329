"""The platforms of a release, and how to run a program of each on an x86-64 Linux machine."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SECONDS_FOR_A_HANG = 120
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LC_ALL": "C.UTF-8",  # Wine reads file names and arguments in this encoding.
    "WINEPREFIX": str(ROOT / "build-release/wine"),
    "WINEDEBUG": "-all",
    "WINEDLLOVERRIDES": "mscoree,mshtml=",
}


class Failure(Exception):
    """A release is not as it should be."""


@dataclass(frozen=True)
class Platform:
    archive: str  # How the names of the archive and the wheel end.
    wheel: str
    compiler: str
    packages: tuple[str, ...]  # Debian's, for the compiler and the emulator.
    emulator: tuple[str, ...] = ()
    suffix: str = ""

    def run(
        self, folder: Path, program: Path, *args: str | Path
    ) -> subprocess.CompletedProcess[bytes]:
        return subprocess.run(
            [*self.emulator, f"{program}{self.suffix}", *args],
            cwd=folder,
            env=ENVIRONMENT,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=SECONDS_FOR_A_HANG,
        )

    def output(self, folder: Path, program: Path, *args: str | Path) -> bytes:
        done = self.run(folder, program, *args)
        need(done.returncode == 0, f"{program} {args}: {done.stderr.decode(errors='replace')}")
        return done.stdout


PLATFORMS = {
    "linux": Platform("linux-x86_64.tar.gz", "manylinux_2_28_x86_64.whl", "gcc", ("python3-venv",)),
    "aarch64": Platform(
        "linux-aarch64.tar.gz",
        "manylinux_2_28_aarch64.whl",
        "aarch64-linux-gnu-gcc",
        ("gcc-aarch64-linux-gnu", "libc6-dev-arm64-cross", "qemu-user"),
        ("qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"),
    ),
    "windows": Platform(
        "windows-x86_64.zip",
        "win_amd64.whl",
        "x86_64-w64-mingw32-gcc-posix",
        ("gcc-mingw-w64-x86-64-posix", "wine64"),
        ("/usr/lib/wine/wine64",),
        ".exe",
    ),
}


def need(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)
