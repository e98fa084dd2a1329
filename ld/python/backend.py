"""The build backend (PEP 517): runs CMake, and packs the installed tree into a wheel.

Run as `backend.py INSTALLED_TREE OUTPUT_FOLDER`, it packs a tree that exists, for any platform.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import posixpath
import re
import shutil
import struct
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A source distribution carries the C sources in a folder of its own.
SOURCE = HERE / "source" if (HERE / "source").is_dir() else HERE.parent.parent
SOURCE_PARTS = ["CMakeLists.txt", "LICENSE", "docs", "include", "ld", "relocs", "scripts/ldscripts"]
TREE_PARTS = ["bin/amdgpu-*", "bin/*.dll", "include/**/*", "share/amdgpu-ld/**/*", "share/doc/**/*"]
# The other names that compilers look for, and what each one runs.
ALIASES = {
    "bin/ld.amdgpu": "bin/amdgpu-ld",
    "llvm/bin/ld.lld": "bin/ld.lld",
    "libexec/amdgpu-ld/ld.lld": "bin/ld.lld",
    "libexec/amdgpu-ld/lld": "bin/ld.lld",
    "libexec/amdgpu-ld/gcc/ld": "bin/amdgpu-ld",
}
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so|ld-linux")
OLDEST_GLIBC = 28
MACHINES = {62: "x86_64", 183: "aarch64"}
PT_LOAD, PT_DYNAMIC, DT_NEEDED, DT_STRTAB, DT_STRSZ = 1, 2, 1, 5, 10
Settings = dict[str, str]
Files = dict[str, bytes]


def version() -> str:
    found = re.findall(r"project\(amdgpu-ld VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())
    return str(found[0])


def metadata() -> bytes:
    return (
        f"""\
Metadata-Version: 2.1
Name: amdgpu-ld
Version: {version()}
Summary: A fast static linker for AMDGPU objects, as a library and a command
License: MIT; install.md lists the licences of the bundled libraries
Requires-Python: >=3.9
Classifier: Operating System :: POSIX :: Linux
Classifier: Operating System :: Microsoft :: Windows
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

""".encode()
        + (SOURCE / "docs/python.md").read_bytes()
    )


def install_into(tree: Path, built: str | None) -> None:
    if not shutil.which("cmake"):
        raise SystemExit("building amdgpu-ld needs cmake; scripts/setup lists all the packages")
    if not built:
        built = str(tree.with_name("build"))
        options = ["-DCMAKE_BUILD_TYPE=Release", "-DAMDGPU_LD_TESTS=OFF"]
        options += ["-DCMAKE_INSTALL_LIBDIR=lib", "-DCMAKE_INSTALL_LIBEXECDIR=libexec"]
        subprocess.run(["cmake", "-S", str(SOURCE), "-B", built, *options], check=True)
        jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(os.cpu_count() or 1)
        subprocess.run(["cmake", "--build", built, "--parallel", jobs], check=True)
    subprocess.run(["cmake", "--install", built, "--strip", "--prefix", str(tree)], check=True)


def dynamic_entries(elf: bytes) -> list[tuple[int, ...]]:
    """The tag and the value of each entry of .dynamic."""
    start, count = struct.unpack_from("<Q16xH", elf, 32)
    for kind, at, size in struct.iter_unpack("<I4xQ16xQ16x", elf[start : start + 56 * count]):
        if kind == PT_DYNAMIC:
            return list(struct.iter_unpack("<qQ", elf[at : at + size]))
    return []


def dynamic_strings(elf: bytes) -> bytes:
    """Linkers put the table in the first segment, where an address is an offset from its base."""
    values = {tag: value for tag, value in dynamic_entries(elf)}
    if DT_STRTAB not in values:
        return b""
    start, count = struct.unpack_from("<Q16xH", elf, 32)
    headers = struct.iter_unpack("<I12xQ32x", elf[start : start + 56 * count])
    at = values[DT_STRTAB] - min(address for kind, address in headers if kind == PT_LOAD)
    return elf[at : at + values[DT_STRSZ]]


def foreign_libraries(elf: bytes) -> list[str]:
    strings = dynamic_strings(elf)
    names = (
        strings[at:].partition(b"\0")[0] for tag, at in dynamic_entries(elf) if tag == DT_NEEDED
    )
    return [name.decode() for name in names if not GLIBC.match(name.decode())]


def bundle(library: Path) -> Files:
    """The library and all that it loads but glibc, under names that no other package uses.

    The package loads the others first, so the loader finds them by those names."""
    files = {library.name: library.read_bytes()}
    if not foreign_libraries(files[library.name]):  # As in a release, which may be for another CPU.
        return files
    listing = subprocess.run(["ldd", library], check=True, capture_output=True, text=True).stdout
    needed = re.findall(r"^\s*(lib\S+) => (/.*) \(0x", listing, re.MULTILINE)
    # A name of the same length can be changed in place: libelf.so.1 becomes aldelf.so.1.
    renamed = {name: "ald" + name[3:] for name, _ in needed if not GLIBC.match(name)}
    files |= {renamed[name]: Path(path).read_bytes() for name, path in needed if name in renamed}
    for old, new in renamed.items():
        for name, data in files.items():
            files[name] = data.replace(old.encode() + b"\0", new.encode() + b"\0")
    return files


def platform_tag(files: Files) -> str:
    """By what the files need, and not by the machine that packs them."""
    programs = [data for data in files.values() if data.startswith(b"\x7fELF")]
    if not programs:
        return "win_amd64"
    machine = MACHINES.get(struct.unpack_from("<H", programs[0], 18)[0], platform.machine())
    versions = re.findall(rb"GLIBC_2\.(\d+)", b"".join(map(dynamic_strings, programs)))
    if not versions:
        return f"linux_{machine}"
    return f"manylinux_2_{max(OLDEST_GLIBC, *map(int, versions))}_{machine}"


def alias_script(name: str, target: str) -> bytes:
    """A wheel cannot hold a symbolic link, and a copy of the linker takes two megabytes."""
    path = posixpath.relpath(target, posixpath.dirname(name))
    return f"""\
#!/bin/sh
self=$0
[ ! -L "$self" ] || self=$(readlink -f "$self")
case $self in */*) ;; *) self=./$self ;; esac
exec "${{self%/*}}/{path}" "$@"
""".encode()


def prefix_files(tree: Path) -> Files:
    """The part of the installed tree that goes into the package, with the names of a toolkit."""
    files = {
        path.relative_to(tree).as_posix(): path.read_bytes()
        for pattern in TREE_PARTS
        for path in sorted(tree.glob(pattern))
        if path.is_file()
    }
    if "bin/amdgpu-ld.exe" in files:
        return files | {
            f"{name}.exe": files["bin/amdgpu-ld.exe"] for name in ["bin/ld.lld", *ALIASES]
        }
    # Under this name the linker stands in for lld, so it has to be a copy.
    files["bin/ld.lld"] = files["bin/amdgpu-ld"]
    files |= {name: alias_script(name, target) for name, target in ALIASES.items()}
    library = next(tree.glob("lib*/**/libamdgpu-ld.so.0"))
    return files | {f"lib/{name}": data for name, data in bundle(library).items()}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(tree: Path, folder: Path) -> str:
    base = f"amdgpu_ld-{version()}"
    info = f"{base}.dist-info"
    package = sorted([*HERE.glob("amdgpu_ld/*.py"), HERE / "amdgpu_ld/py.typed"])
    files = {f"amdgpu_ld/{path.name}": path.read_bytes() for path in package}
    files |= {f"amdgpu_ld/prefix/{name}": data for name, data in prefix_files(tree).items()}
    for path in sorted([*tree.glob("bin/amdgpu-*"), *tree.glob("bin/ld.amdgpu*")]):
        files[f"{base}.data/scripts/{path.name}"] = path.read_bytes()
    files[f"{info}/LICENSE"] = (SOURCE / "LICENSE").read_bytes()
    for path in sorted(tree.glob("share/doc/amdgpu-ld/licenses/*")):
        files[f"{info}/licenses/{path.name}"] = path.read_bytes()
    tag = f"py3-none-{platform_tag(files)}"
    files[f"{info}/METADATA"] = metadata()
    header = f"Wheel-Version: 1.0\nGenerator: amdgpu-ld\nRoot-Is-Purelib: false\nTag: {tag}\n"
    files[f"{info}/WHEEL"] = header.encode()
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = folder / f"{base}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            is_program = data.startswith((b"\x7fELF", b"MZ", b"#!"))
            entry.external_attr = (0o100755 if is_program else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_wheel(
    wheel_directory: str,
    config_settings: Settings | None = None,
    metadata_directory: str | None = None,
) -> str:
    """The setting `built=FOLDER` packs an existing build instead of making one."""
    with tempfile.TemporaryDirectory() as folder:
        install_into(Path(folder, "tree"), (config_settings or {}).get("built"))
        return pack(Path(folder, "tree"), Path(wheel_directory))


def build_sdist(sdist_directory: str, config_settings: Settings | None = None) -> str:
    def unless_cached(entry: tarfile.TarInfo) -> tarfile.TarInfo | None:
        return None if entry.name.endswith("__pycache__") else entry

    base = f"amdgpu_ld-{version()}"
    with tarfile.open(Path(sdist_directory, f"{base}.tar.gz"), "w:gz") as archive:
        for name in "pyproject.toml", "backend.py", "amdgpu_ld":
            archive.add(HERE / name, f"{base}/{name}", filter=unless_cached)
        for name in SOURCE_PARTS:
            archive.add(SOURCE / name, f"{base}/source/{name}", filter=unless_cached)
        entry = tarfile.TarInfo(f"{base}/PKG-INFO")
        entry.size = len(metadata())
        archive.addfile(entry, io.BytesIO(metadata()))
    return f"{base}.tar.gz"


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit("usage: backend.py INSTALLED_TREE OUTPUT_FOLDER")
    print(pack(Path(sys.argv[1]), Path(sys.argv[2])))
