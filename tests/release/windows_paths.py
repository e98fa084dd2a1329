"""What only Windows has: drives, backslashes, wide names, and files that are hard to replace."""

import shutil
import subprocess
from pathlib import Path

from platforms import PLATFORMS, need

WINDOWS = PLATFORMS["windows"]
# Holds a file open, as a loader or a virus scanner may, while a command runs.
HOLDER = r"""
#include <process.h>
#include <windows.h>
int main(int argc, const char **argv) {
    HANDLE file = CreateFileA(argv[2], GENERIC_READ, (DWORD)atoi(argv[1]), 0, OPEN_EXISTING, 0, 0);
    return file == INVALID_HANDLE_VALUE ? 9 : (int)_spawnv(_P_WAIT, argv[3], argv + 3);
}
"""
SHARE_READ, SHARE_DELETE = 1, 4


def spelt(path: Path) -> str:
    """Wine's drive Z: is the root."""
    return "Z:" + str(path).replace("/", "\\")


def check(tree: Path, folder: Path, wanted: bytes) -> None:
    """`folder` has kernel.o and square.o, which link to `wanted`."""
    linker = tree / "bin/amdgpu-ld"
    odd = folder / "new données 核"
    deep = odd.joinpath(*["a_folder_with_a_long_name"] * 12)  # Beyond 260 characters.
    deep.mkdir(parents=True)
    for place in odd, deep:
        shutil.copy(folder / "square.o", place / "carré.o")
    subprocess.run(["ar", "rc", "libsquare.a", "carré.o"], cwd=odd, check=True)
    subprocess.run(["ar", "rcT", "thin.a", "carré.o"], cwd=odd, check=True)
    (odd / "beside.ld").write_text('INPUT("carré.o")\r\n', encoding="utf-8")
    (folder / "absolute.ld").write_text(f'INPUT("{spelt(odd)}\\carré.o")', encoding="utf-8")
    (folder / "bare.ld").write_text(f"INPUT({spelt(folder)}\\square.o)", encoding="utf-8")
    response = f'"{spelt(odd)}\\carré.o"\r\n'
    (folder / "utf8.rsp").write_text(response, encoding="utf-8-sig")
    (folder / "utf16.rsp").write_text(response, encoding="utf-16")

    def link(out: Path, *args: str) -> None:
        WINDOWS.output(folder, linker, "-shared", "kernel.o", *args, "-o", spelt(out))
        need(out.read_bytes() == wanted, f"windows: {args} gave other bytes")

    for args in (
        [f"{spelt(odd)}\\carré.o"],
        [f"{odd.name}\\carré.o"],
        [f"Z:{odd}/carré.o"],
        [f"\\\\?\\{spelt(odd)}\\carré.o"],
        [f"{spelt(deep)}\\carré.o"],
        ["Z:square.o"],
        [f"-L{spelt(odd)}", "-lsquare"],
        ["-L", f"{odd.name}\\", "-l:libsquare.a"],
        [f"{spelt(odd)}\\thin.a"],
        [f"{odd.name}\\beside.ld"],
        ["absolute.ld"],
        ["bare.ld"],
        ["@utf8.rsp"],
        ["@utf16.rsp"],
        ["square.o", "--threads=4", "--always-parallel"],
    ):
        (odd / "résultat").write_bytes(b"old")
        link(odd / "résultat", *args)
    link(deep / "out", "square.o")
    WINDOWS.output(folder, linker, "-shared", "kernel.o", "square.o", "-o", "NUL")

    # An input that is large enough to be mapped can be the output too.
    (folder / "both").write_bytes((folder / "square.o").read_bytes() + bytes(1 << 20))
    link(folder / "both", "both")

    old = folder / "old"
    old.write_bytes(b"old")
    failed = WINDOWS.run(folder, linker, "-shared", "kernel.o", "manquée.o", "-o", "old")
    need(
        failed.stderr.decode() == "amdgpu-ld: error: cannot open manquée.o: No such file or "
        "directory\n"
        and old.read_bytes() == b"old",
        f"windows: a failed link: {failed}",
    )
    old.chmod(0o444)
    link(old, "square.o")

    subprocess.run(
        [WINDOWS.compiler, "-xc", "-", "-o", folder / "holder.exe"],
        input=HOLDER.encode(),
        check=True,
    )
    for sharing, content in (SHARE_READ, b"old"), (SHARE_READ | SHARE_DELETE, wanted):
        old.write_bytes(b"old")
        done = WINDOWS.run(
            folder,
            folder / "holder",
            str(sharing),
            "old",
            spelt(linker) + ".exe",
            "-shared",
            "kernel.o",
            "square.o",
            "-o",
            "old",
        )
        need(
            old.read_bytes() == content
            and done.returncode == (content != wanted)
            and (b"cannot write old" in done.stderr) == (content != wanted),
            f"windows: an output that is open: {done}",
        )
    need(not list(folder.rglob(".amdgpu-ld*")), "windows: a temporary file was left")
