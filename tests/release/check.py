"""Unpacks what is in dist/ outside the checkout, and uses it as its users would."""

import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

import same_bytes
import windows_paths
from platforms import ENVIRONMENT, PLATFORMS, ROOT, Failure, Platform, need

EXAMPLE = ROOT / "docs/example"
LINK = ("-shared", "kernel.o", "square.o", "-o", "-")
ALIASES = ["bin/ld.amdgpu", "libexec/amdgpu-ld/bin/ld.lld", "libexec/amdgpu-ld/llvm/bin/ld.lld"]
PYTHON_LINK = """import amdgpu_ld, sys
sys.stdout.buffer.write(amdgpu_ld.link(["kernel.o", "square.o"], args=["-shared"]))"""
# A Windows program would otherwise write its standard output as text.
BINARY_OUTPUT = b"""#include <fcntl.h>
__attribute__((constructor)) static void binary(void) { _setmode(1, _O_BINARY); }"""
SYSTEM_LIBRARY = re.compile(r"lib(c|m|dl|pthread)\.so\.\d|ld-linux.*|KERNEL32\.dll|msvcrt\.dll")


def newest(ending: str) -> Path:
    found = list((ROOT / "dist").glob(f"amdgpu?ld-*-{ending}"))
    need(found, f"dist/ has no *-{ending}; run scripts/release")
    return max(found, key=lambda path: path.stat().st_mtime)


def check_needs(tree: Path) -> None:
    """No file may load more than the system's own libraries, or need a glibc after 2.28."""
    for path in tree.rglob("*"):
        if path.is_file() and path.read_bytes().startswith((b"\x7fELF", b"MZ")):
            headers = subprocess.run(
                ["objdump", "-p", path], capture_output=True, text=True, check=True
            ).stdout
            for library in re.findall(r"(?:NEEDED|DLL Name:)\s+(\S+)", headers):
                need(SYSTEM_LIBRARY.fullmatch(library), f"{path} needs {library}")
            for minor in re.findall(r"GLIBC_2\.(\d+)", headers):
                need(int(minor) <= 28, f"{path} needs glibc 2.{minor}")


def link_by_library(platform: Platform, tree: Path, folder: Path) -> bytes:
    """Builds and runs the manual's C program, against the shared library in `tree`."""
    library = next(
        path
        for path in sorted(tree.rglob("libamdgpu-ld*"))
        if re.search(r"\.(so[.\d]*|dll)$", path.name)
    )
    copy = shutil.copy(
        library, folder / ("libamdgpu-ld" + (".dll" if platform.suffix else ".so.0"))
    )
    headers = next(tree.rglob("ld.h")).parent.parent
    extra = ["-xc", "-"] if platform.suffix else ["-Wl,-rpath,$ORIGIN"]
    subprocess.run(
        [
            platform.compiler,
            EXAMPLE / "jit.c",
            "-I",
            headers,
            copy,
            *extra,
            "-o",
            folder / f"jit{platform.suffix}",
        ],
        input=BINARY_OUTPUT,
        check=True,
    )
    return platform.output(folder, folder / "jit", "kernel.o", "square.o")


def check_platform(name: str, folder: Path) -> Path:
    """Returns the unpacked archive."""
    platform = PLATFORMS[name]
    shutil.unpack_archive(newest(platform.archive), folder / "archive")
    [tree] = (folder / "archive").iterdir()
    with zipfile.ZipFile(newest(platform.wheel)) as archive:
        wheel = folder / "wheel"
        archive.extractall(wheel)
    check_needs(tree)
    check_needs(wheel)

    for source in "kernel", "square":
        platform.output(
            folder,
            tree / "bin/amdgpu-as",
            "-mcpu=gfx1100",
            EXAMPLE / f"{source}.s",
            "-o",
            f"{source}.o",
        )
    wanted = PLATFORMS["linux"].output(folder, ROOT / "build/amdgpu-ld", *LINK)
    commands = [
        path.with_suffix("")
        for path in wheel.rglob(f"amdgpu-ld{platform.suffix}")
        if path.is_file() and path.read_bytes().startswith((b"\x7fELF", b"MZ"))
    ]
    need(commands, f"{name}: the wheel has no command")
    for command in commands:
        command.with_suffix(platform.suffix).chmod(0o755)  # As pip would.
    outputs = {
        str(command): platform.output(folder, command, *LINK)
        for command in [tree / "bin/amdgpu-ld", *(tree / alias for alias in ALIASES), *commands]
    }
    outputs["the archive's library"] = link_by_library(platform, tree, folder)
    outputs["the wheel's library"] = link_by_library(platform, wheel, folder)
    if name == "linux":
        subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
        scripts = folder / "venv/bin"
        platform.output(folder, scripts / "pip", "install", "--no-index", newest(platform.wheel))
        outputs["Python"] = platform.output(folder, scripts / "python", "-c", PYTHON_LINK)
        outputs["pip's command"] = platform.output(folder, scripts / "ld.amdgpu", *LINK)
    for route, output in outputs.items():
        need(output == wanted, f"{name}: the example has other bytes through {route}")

    (folder / "out").write_bytes(wanted)
    need(
        b"squares" in platform.output(folder, tree / "bin/amdgpu-inspect", "out"),
        f"{name}: amdgpu-inspect does not list the example's kernel",
    )
    if name == "windows":
        windows_paths.check(tree, folder, wanted)
    print(f"{name}: the archive and the wheel link the example", flush=True)
    return tree


def main(names: list[str]) -> None:
    need(set(names) <= set(PLATFORMS), f"the platforms are {', '.join(PLATFORMS)}")
    packages = [package for name in names for package in PLATFORMS[name].packages]
    subprocess.run([ROOT / "scripts/setup", *packages], check=True)
    # A server that stays spares each Windows program seconds of starting.
    server = "/usr/lib/wine/wineserver64"
    if "windows" in names:
        Path(ENVIRONMENT["WINEPREFIX"]).mkdir(parents=True, exist_ok=True)
        for command in [server, "--persistent=600"], [*PLATFORMS["windows"].emulator, "wineboot"]:
            subprocess.run(
                command, env=ENVIRONMENT, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
            )
    try:
        with tempfile.TemporaryDirectory() as scratch:
            trees = {name: check_platform(name, Path(scratch, name)) for name in names}
            if "linux" in trees and len(trees) > 1:
                same_bytes.check(ROOT / "build", trees, Path(scratch))
    finally:
        if "windows" in names:  # This ends the server of our own prefix, and no other.
            subprocess.run([server, "--kill"], env=ENVIRONMENT)


if __name__ == "__main__":
    try:
        main(sys.argv[1:] or list(PLATFORMS))
    except Failure as failure:
        sys.exit(f"FAIL {failure}")
