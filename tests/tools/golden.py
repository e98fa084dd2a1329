#!/usr/bin/env python3
"""Runs golden tests, or rewrites their expected text. docs/testing.md gives the format."""

import argparse
import difflib
import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

TOOLS = Path(__file__).resolve().parent
THREADED = "--threads=4 --always-parallel --always-defer-code"
SECONDS_FOR_A_HANG = 120
SANITIZER_STATUS = "exitcode=99"
SKIPPED_STATUS = 77
COMMAND = re.compile(r"^\$ .*(?:\n> .*)*|^## .*", re.MULTILINE)
MESSAGE = re.compile(r"(amdgpu-ld|ld\.lld[-\d]*): (error|warning): |>>>")


class Fault(Exception):
    """A failure that no expected text can make right."""


class Skip(Exception):
    """The test cannot run here, for the reason given."""


@dataclass
class Test:
    head: str  # Everything up to and including "--- run".
    files: dict[str, str]
    shell: str  # What bash reads before each command.
    script: list[str]  # The lines after it.


@dataclass
class Run:
    lines: list[str]
    digests: list[dict[str, bytes]]  # Of every file, after each command.


def parse(path: Path) -> Test:
    head, mark, script = path.read_text(encoding="utf-8").partition("--- run\n")
    if not mark or not re.search(r"^\$ ", script, re.MULTILINE):
        raise Fault("no '--- run' part with a command")
    parts = re.split(r"^--- (\S.*)\n", head, flags=re.MULTILINE)
    files = dict(zip(parts[1::2], parts[2::2]))
    libraries = [TOOLS / "commands.sh", *sorted(path.resolve().parent.glob("*.sh"))]
    shell = "".join(f". {shlex.quote(str(library))}\n" for library in libraries)
    shell += files.pop("shell", "")
    return Test(head + mark, files, shell, script.splitlines())


def digest_files(folder: Path) -> dict[str, bytes]:
    return {
        str(path.relative_to(folder)): hashlib.sha1(path.read_bytes()).digest()
        for path in folder.rglob("*")
        if path.is_file() and os.access(path, os.R_OK)
    }


def run_command(command: str, folder: Path, env: dict[str, str]) -> list[str]:
    try:
        done = subprocess.run(
            ["bash", "-c", command],
            cwd=folder,
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=SECONDS_FOR_A_HANG,
        )
    except subprocess.TimeoutExpired as error:
        raise Fault(f"$ {command}\ndid not end") from error
    output = done.stdout.decode(errors="backslashreplace").replace(str(folder), "$PWD")
    faults, skip = Path(env["GOLDEN_FAULTS"]), Path(env["GOLDEN_SKIP"])
    if skip.exists():
        raise Skip(skip.read_text().strip())
    if faults.exists() or not 0 <= done.returncode < 99:
        cause = faults.read_text() if faults.exists() else f"status {done.returncode}"
        raise Fault(f"$ {command}\n{output}{cause}")
    lines = [line.rstrip() for line in output.splitlines()]
    return lines + [f"[exit {done.returncode}]"] if done.returncode else lines


def run(test: Test, scratch: Path, env: dict[str, str]) -> Run:
    folder = scratch / "work"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, text in test.files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    result = Run([], [])
    for text in COMMAND.findall("\n".join(test.script)):
        result.lines += text.split("\n")
        if text.startswith("$ "):
            result.lines += run_command(text[2:].replace("\n> ", "\n"), folder, env)
            result.digests.append(digest_files(folder))
    return result


def difference(old: list[str], new: list[str], old_name: str, new_name: str) -> str:
    return "\n".join(difflib.unified_diff(old, new, old_name, new_name, lineterm=""))


def calls_linker(test: Test) -> bool:
    scripts = [text for name, text in test.files.items() if Path(name).suffix in ("", ".sh")]
    return any("amdgpu-ld " in text for text in [test.shell, *test.script, *scripts])


def run_both_ways(test: Test, env: dict[str, str], threaded: bool) -> list[str]:
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name).resolve()
        (scratch / "shell").write_text(test.shell, encoding="utf-8")
        env = env | {
            "BASH_ENV": str(scratch / "shell"),
            "GOLDEN_FAULTS": str(scratch / "faults"),
            "GOLDEN_SKIP": str(scratch / "skip"),
        }
        first = run(test, scratch, env)
        if not threaded or not calls_linker(test):
            return first.lines
        second = run(test, scratch, env | {"GOLDEN_LINKER_FLAGS": THREADED})
    if first.lines != second.lines:
        raise Fault(difference(first.lines, second.lines, "plain", THREADED))
    for plain, parallel in zip(first.digests, second.digests):
        if changed := {name for name, _ in plain.items() ^ parallel.items()}:
            raise Fault(f"{THREADED} changes the bytes of {', '.join(sorted(changed))}")
    return first.lines


def check_other_linker(test: Test, env: dict[str, str]) -> None:
    """Another linker must do and refuse the same things, in its own words."""
    if reason := re.search(r"^# (ld\.lld differs: .*)", test.head, re.MULTILINE):
        if "lld" in env["GOLDEN_LINKER"]:
            raise Skip(reason[1])
    for tool in env["GOLDEN_LINKER"], env["GOLDEN_ASSEMBLER"]:
        run_both_ways(Test("", {}, test.shell, [f"$ needs {shlex.quote(tool)}"]), env, False)
    expected, actual = (
        [line for line in lines if line and not MESSAGE.match(line)]
        for lines in (test.script, run_both_ways(test, env, threaded=False))
    )
    if expected != actual:
        raise Fault(difference(expected, actual, "expected", "actual"))


def check(path: Path, env: dict[str, str], options: argparse.Namespace) -> None:
    test = parse(path)
    if options.linker:
        check_other_linker(test, env)
        return
    lines = run_both_ways(test, env, threaded=True)
    if lines == test.script:
        return
    if not options.update:
        raise Fault(difference(test.script, lines, "expected", "actual"))
    path.write_text(test.head + "".join(line + "\n" for line in lines), encoding="utf-8")
    print(f"updated {path}")


def environment(options: argparse.Namespace) -> dict[str, str]:
    build = options.build.resolve()
    cache = (build / "CMakeCache.txt").read_text()
    return {
        **{name: os.environ[name] for name in ("CI", "ROCM_PATH") if name in os.environ},
        "PATH": f"{build}:{os.environ['PATH']}",
        "LC_ALL": "C",
        "PYTHONDONTWRITEBYTECODE": "1",
        "SANITIZERS": "".join(re.findall(r"^AMDGPU_LD_SANITIZE:\w+=(.*)", cache, re.MULTILINE)),
        "SOURCE": str(TOOLS.parent.parent),
        "BUILD": str(build),
        "GOLDEN_LINKER": options.linker or str(build / "amdgpu-ld"),
        "GOLDEN_ASSEMBLER": options.assembler or str(build / "amdgpu-as"),
        # By default a sanitizer exits with 1, like a failed link.
        "ASAN_OPTIONS": SANITIZER_STATUS,
        "UBSAN_OPTIONS": SANITIZER_STATUS,
        "TSAN_OPTIONS": f"{SANITIZER_STATUS}:atexit_sleep_ms=0",
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=TOOLS.parent.parent / "build")
    parser.add_argument("--update", action="store_true", help="rewrite the expected text")
    parser.add_argument("--linker", help="another linker, such as ld.lld-22")
    parser.add_argument("--assembler", help="another assembler, such as llvm-mc-22")
    parser.add_argument("--skips", type=Path, help="a file that collects the reasons for skips")
    parser.add_argument("paths", type=Path, nargs="+", help="tests, or folders of them")
    options = parser.parse_args()
    env = environment(options)
    tests = [
        test
        for path in options.paths
        for test in (sorted(path.rglob("*.test")) if path.is_dir() else [path])
    ]
    failed = skipped = 0
    for test in tests:
        try:
            check(test, env, options)
        except Fault as fault:
            print(f"FAIL {test}\n{fault}\n", flush=True)
            failed += 1
        except Skip as skip:
            line = f"skipped {test.parent.name}/{test.stem}: {skip}"
            print(line, flush=True)
            if options.skips:
                with options.skips.open("a") as skips:
                    print(line, file=skips)
            skipped += 1
    print(f"{len(tests) - failed - skipped} of {len(tests) - skipped} golden tests pass")
    return 1 if failed or not tests else SKIPPED_STATUS if skipped == len(tests) else 0


if __name__ == "__main__":
    sys.exit(main())
