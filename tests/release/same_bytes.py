"""Runs the commands of the golden tests on each platform, and compares all that they leave.

The golden tests run once, with a linker and an assembler that first save their arguments and a
copy of the folder. Each platform then repeats each command in such a copy.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from platforms import PLATFORMS, ROOT, need

RECORDER = """#!/bin/bash
if [[ $(du -sb . | cut -f1) -lt 4000000 ]]; then
    case=$(mktemp -d {cases}/XXXXXXXX)
    printf '%s\\0' {name} "$@" >"$case/command"
    cp -a . "$case/files"
fi
exec {program} "$@"
"""
# These name something outside the folder, or ask for the time, chance or the folder's own path.
NOT_REPEATABLE = re.compile(r"(^|[=@]|^-.)/|time-trace|uuid|reproduce|--verbose|--stats")
# Windows has no LLVM and no libelf, and says so. It also forbids some characters in a file's name.
REFUSED_ON_WINDOWS = re.compile(rb"bitcode|libelf")
NO_WINDOWS_NAME = re.compile(r'[\x00-\x1f\\:*?"<>|\udc80-\udcff]|[. ]$')
# To reach these limits takes tens of thousands of opens, which are slow under wine.
TOO_MANY_FILES = re.compile(rb"more than \d+ (response files|deep or|INCLUDEs)")
# What follows the last colon of these is in the system's own words.
SYSTEM_WORDS = re.compile(rb"(error: cannot (?:write|make) .*: ).*")
BITCODE_MAGIC = b"BC\xc0\xde"
Result = dict[str, bytes]


def record(build: Path, scratch: Path) -> Path:
    cases = scratch / "cases"
    cases.mkdir()
    for name in "amdgpu-ld", "amdgpu-as":
        (scratch / name).write_text(
            RECORDER.format(
                cases=shlex.quote(str(cases)), name=name, program=shlex.quote(str(build / name))
            )
        )
        (scratch / name).chmod(0o755)
    golden = [
        sys.executable,
        str(ROOT / "tests/tools/golden.py"),
        f"--build={build}",
        f"--linker={scratch}/amdgpu-ld",
        f"--assembler={scratch}/amdgpu-as",
    ]
    folders = [path for path in (ROOT / "tests/golden").iterdir() if path.is_dir()]
    with ThreadPoolExecutor(os.cpu_count()) as pool:  # The verdicts are for scripts/test to give.
        list(pool.map(lambda path: subprocess.run([*golden, path], capture_output=True), folders))
    return cases


def command_of(case: Path) -> list[str]:
    return os.fsdecode((case / "command").read_bytes()).split("\0")[:-1]


def digests(folder: Path) -> Result:
    return {
        str(path.relative_to(folder)): hashlib.sha1(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if path.is_file()
    }


def choose(cases: Path) -> list[Path]:
    """Each distinct link, and one in eight of the assembler's runs, which are much alike."""
    chosen = {}
    for case in cases.iterdir():
        command = command_of(case)
        files = list((case / "files").rglob("*"))
        if any(map(NOT_REPEATABLE.search, command)) or any(
            path.is_symlink() or not (path.is_file() or path.is_dir()) for path in files
        ):
            continue
        # An emulated linker cannot load this machine's LLVM.
        if any(path.is_file() and BITCODE_MAGIC in path.read_bytes() for path in files):
            continue
        key = hashlib.sha1(
            repr((command, sorted(digests(case / "files").items()))).encode()
        ).digest()
        if command[0] == "amdgpu-ld" or key[0] % 8 == 0:
            chosen[key] = case
    return [chosen[key] for key in sorted(chosen)]


def replay(case: Path, platform: str, tree: Path) -> Result:
    program, *args = command_of(case)
    if platform == "windows" and any(arg.startswith("@") for arg in args):
        args.insert(2 if args[0] == "-flavor" else 0, "--rsp-quoting=posix")
    with tempfile.TemporaryDirectory() as name:
        folder = shutil.copytree(case / "files", Path(name, "files"))
        try:
            done = PLATFORMS[platform].run(folder, tree / "bin" / program, *args)
        except subprocess.TimeoutExpired:
            return {"its messages": b"nothing: it did not end"}
        return {
            "its status": b"%d" % done.returncode,
            "its output": done.stdout,
            "its messages": SYSTEM_WORDS.sub(rb"\1", done.stderr),
            **digests(folder),
        }


def compare(case: Path, trees: dict[str, Path]) -> list[str] | None:
    """The differences, or None if some platform cannot run the case."""
    wanted = replay(case, "linux", trees["linux"])
    if TOO_MANY_FILES.search(wanted["its messages"]):
        return None
    results = {name: replay(case, name, tree) for name, tree in trees.items() if name != "linux"}
    faults, is_whole = [], True
    for platform, result in results.items():
        differing = sorted({name for name, _ in result.items() ^ wanted.items()})
        if (
            differing
            and platform == "windows"
            and (
                REFUSED_ON_WINDOWS.search(result["its messages"])
                or any(NO_WINDOWS_NAME.search(name) for name in wanted)
            )
        ):
            is_whole = False
        elif differing:
            faults.append(
                f"{platform}: {shlex.join(command_of(case))!a}: {', '.join(differing)}\n"
                f"  linux said {wanted['its messages'][:300]!r}\n"
                f"  {platform} said {result['its messages'][:300]!r}"
            )
    return faults if faults or is_whole else None


def check(build: Path, trees: dict[str, Path], scratch: Path) -> None:
    """`trees` are the unpacked archives, of which that for Linux is the reference."""
    cases = choose(record(build, scratch))
    need(len(cases) > 500, f"only {len(cases)} commands were recorded")
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        verdicts = list(pool.map(lambda case: compare(case, trees), cases))
    left_out = verdicts.count(None)
    faults = [fault for verdict in verdicts for fault in verdict or []]
    need(not faults, f"{len(faults)} commands differ:\n" + "\n".join(faults))
    need(left_out < len(cases) / 10, f"{left_out} of {len(cases)} commands were left out")
    print(
        f"{', '.join(trees)}: {len(cases) - left_out} commands give the same bytes and messages; "
        f"{left_out} more were left out"
    )
