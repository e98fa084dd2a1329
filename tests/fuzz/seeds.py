#!/usr/bin/env python3
"""usage: seeds.py BUILD FOLDER. Fills the folder with cases made from the other tests."""

import hashlib
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent
MARK = b"\n--- "


def save(folder: Path, case: bytes) -> None:
    (folder / hashlib.sha1(case).hexdigest()).write_bytes(case)


def record_golden_tests(build: Path, folder: Path) -> None:
    """Whether they pass is for the golden tests themselves to say."""
    command = [sys.executable, str(TESTS / "tools/golden.py"), f"--build={build}"]
    for option, program in ("linker", "ld"), ("assembler", "as"):
        wrapper = folder.with_name(f"record-{program}.sh")
        recorder = shlex.quote(str(build / f"fuzz-record-{program}"))
        setting = f"FUZZ_SEEDS={shlex.quote(str(folder))}"
        wrapper.write_text(f'#!/bin/sh\n{setting} exec {recorder} "$@"\n')
        wrapper.chmod(0o755)
        command.append(f"--{option}={wrapper}")
    areas = [str(TESTS / "golden"), str(TESTS / "lto/alone")]
    subprocess.run(command + areas, stdout=subprocess.DEVNULL, check=False)


def add_response_files(folder: Path) -> None:
    """Moves the arguments of some links into a response file."""
    for path in sorted(folder.iterdir())[::8]:
        command, mark, files = path.read_bytes().partition(MARK)
        program, *arguments = command.decode(errors="replace").split("\n")
        if program == "amdgpu-ld":
            text = shlex.join(arguments).encode()
            save(folder, b"amdgpu-ld\n@arguments" + MARK + b"arguments\n" + text + mark + files)


def add_partial_reads(folder: Path) -> None:
    """Has some links leave their code on disk, as those of many inputs do."""
    for path in sorted(folder.iterdir())[::8]:
        program, _, rest = path.read_bytes().partition(b"\n")
        if program == b"amdgpu-ld":
            save(folder, b"amdgpu-ld\n--always-defer-code\n" + rest)


def add_inspections(build: Path, folder: Path) -> None:
    """Has amdgpu-inspect read the containers that links read, and code objects made of kernels."""
    for path in sorted(folder.iterdir()):
        parts = [part.partition(b"\n")[2] for part in path.read_bytes().split(MARK)[1:]]
        files = [part for part in parts if re.search(rb"^CCOB|__CLANG_OFFLOAD|\x10\xff\x10\xad", part)]
        objects = [part for part in parts if part.startswith(b"\x7fELF")]
        if any(b".kd\0" in part for part in objects):
            with tempfile.TemporaryDirectory() as work:
                names = [f"{i}.o" for i in range(len(objects))]
                for name, part in zip(names, objects):
                    Path(work, name).write_bytes(part)
                command = [str(build / "amdgpu-ld"), "-shared", "--budgets=keep", "-o-", *names]
                files.append(subprocess.run(command, cwd=work, capture_output=True).stdout)
        for file in files:
            if 0 < len(file) < 32000:
                save(folder, b"amdgpu-inspect" + MARK + b"file\n" + file)


def add_assembly(folder: Path, words: str, text: str) -> None:
    prefixes = {"g": "-mcpu=", "a": "-triple=", "+": "-mattr="}
    options = "".join(f"\n{prefixes.get(word[0], '')}{word}" for word in words.split())
    save(folder, f"amdgpu-as{options}".encode() + MARK + b"a.s\n" + text.encode())


def add_assembler_tests(folder: Path) -> None:
    for path in (TESTS / "as").glob("*.txt"):
        for words, text in re.findall(r"(?ms)^=== [^\n]*\| ([^\n]*)\n(.*?)^===", path.read_text()):
            add_assembly(folder, words, text)
    instructions = re.findall(r"(?m)^(.*) => ", (TESTS / "as/encodings.txt").read_text())
    for start in range(0, len(instructions), 4):
        add_assembly(folder, "gfx1100 +real-true16", "\n".join(instructions[start : start + 4]))


def add_mangled_names(folder: Path) -> None:
    texts = (path.read_bytes() for path in TESTS.rglob("*") if path.is_file())
    for name in {name for text in texts for name in re.findall(rb"\b_Z[\w.$]+", text)}:
        save(folder, b"demangle" + MARK + b"name\n" + name)


def main() -> None:
    build, folder = (Path(argument).resolve() for argument in sys.argv[1:])
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    record_golden_tests(build, folder)
    add_inspections(build, folder)
    add_response_files(folder)
    add_partial_reads(folder)
    add_assembler_tests(folder)
    add_mangled_names(folder)


if __name__ == "__main__":
    main()
