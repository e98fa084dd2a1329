"""Links bitcode, which only the command can compile, by way of files in a temporary folder."""

from __future__ import annotations

import os
import re
import subprocess
import tempfile
from pathlib import Path

from ._library import LEVELS, PREFIX, Buffer, Item, Prepared
from ._types import FAILED, OK, Level, Message, Option, Outcome


def words_for(item: Item, folder: Path, names: dict[str, str]) -> list[str]:
    if isinstance(item, Prepared):
        item = item._source
    if isinstance(item, Option):
        return [os.fspath(word) for word in item.words]
    if not isinstance(item, Buffer):
        path = os.fspath(item)
        return [os.path.join(os.curdir, path) if path.startswith(("-", "@")) else path]
    # The file keeps its name if it can, for the patterns of a script.
    base = re.split(r"[/\\]", item.name)[-1]
    file = folder / (base if re.fullmatch(r"\w[\w.+-]{0,99}", base, re.ASCII) else "input")
    folder.mkdir()
    file.write_bytes(item.data)
    names[str(file)] = item.name
    return [str(file)]


def run(items: list[Item]) -> Outcome:
    names: dict[str, str] = {}  # What the caller calls each temporary file.
    with tempfile.TemporaryDirectory(prefix="amdgpu-ld-") as folder:
        output = Path(folder, "a.out")
        words = [str(PREFIX / "bin" / "amdgpu-ld"), "--message-records"]
        for number, item in enumerate(items):
            words += words_for(item, Path(folder, str(number)), names)
        done = subprocess.run(
            [*words, "-o", str(output)], stdin=subprocess.DEVNULL, capture_output=True
        )
        image = output.read_bytes() if done.returncode == 0 and output.exists() else b""

    temporary = re.compile(re.escape(folder) + r"[/\\]\d+[/\\][\w.+-]+", re.ASCII)

    def readable(text: bytes) -> str:
        decoded = text.decode(errors="backslashreplace")
        return temporary.sub(lambda path: names.get(path[0], path[0]), decoded)

    messages, undefined = [], []
    fields = done.stdout.split(b"\0")
    for kind, name, text in zip(fields[0::3], fields[1::3], fields[2::3]):
        if kind == b"undefined":
            undefined.append(text.decode(errors="surrogateescape"))
        messages += [
            Message(level, name.decode(), readable(text))
            for level in LEVELS
            if kind == level.encode()
        ]
    # LLVM may print for itself, and a command that is killed says nothing.
    said = readable(done.stderr).rstrip()
    if done.returncode and not any(message.level == "error" for message in messages):
        said = f"amdgpu-ld ended with status {done.returncode}\n{said}".rstrip()
    if said:
        level: Level = "error" if done.returncode else "warning"
        messages.append(Message(level, "lto-failed" if done.returncode else "lto-warning", said))
    return Outcome(FAILED if done.returncode else OK, messages, image, tuple(undefined))
