"""The build backend (PEP 517): runs CMake, and packs the library and the commands into a wheel.

The commands are static. The library's dependencies cannot be, since distributions do not compile
their archives for shared objects, so copies of them go beside it.
"""

from __future__ import annotations

import base64
import hashlib
import io
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
# A source distribution carries the C sources in a folder of its own.
SOURCE = HERE / "source" if (HERE / "source").is_dir() else HERE.parent.parent
SOURCE_PARTS = ["CMakeLists.txt", "LICENSE", "docs", "include", "ld", "relocs"]
COMMANDS = ["amdgpu-ld", "amdgpu-ld-lto", "amdgpu-as"]
LIBRARY = "libamdgpu-ld.so"
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread)\.so")
Settings = dict[str, str]


def version() -> str:
    found = re.findall(r"project\(amdgpu-ld VERSION (\S+)", (SOURCE / "CMakeLists.txt").read_text())
    return str(found[0])


def metadata() -> bytes:
    return f"""\
Metadata-Version: 2.1
Name: amdgpu-ld
Version: {version()}
Summary: A fast static linker for AMDGPU objects, as a library and a command
License: MIT; integration.md lists the licences of the bundled libraries
Requires-Python: >=3.9
Classifier: Operating System :: POSIX :: Linux
Classifier: Typing :: Typed
Description-Content-Type: text/markdown

""".encode() + (SOURCE / "docs/library.md").read_bytes()


def compile_in(folder: Path) -> None:
    if not shutil.which("cmake"):
        raise SystemExit("building amdgpu-ld needs cmake; scripts/setup lists all the packages")
    options = ["-DCMAKE_BUILD_TYPE=Release", "-DAMDGPU_LD_TESTS=OFF", "-DAMDGPU_LD_INSTALL=OFF"]
    subprocess.run(["cmake", "-S", str(SOURCE), "-B", str(folder), *options], check=True)
    jobs = os.environ.get("CMAKE_BUILD_PARALLEL_LEVEL") or str(len(os.sched_getaffinity(0)))
    targets = ["--target", "amdgpu-ld-python"]
    subprocess.run(["cmake", "--build", str(folder), "--parallel", jobs, *targets], check=True)


def bundle(library: Path) -> dict[str, bytes]:
    """The library and all that it loads but glibc, under names that no other package uses."""
    listing = subprocess.run(["ldd", library], check=True, capture_output=True, text=True).stdout
    needed = re.findall(r"^\s*(lib\S+) => (/.*) \(0x", listing, re.MULTILINE)
    files = {name: Path(path).read_bytes() for name, path in needed if not GLIBC.match(name)}
    # A name of the same length can be changed in place: libelf.so.1 becomes aldelf.so.1.
    renamed = {name: "ald" + name[3:] for name in files}
    files[LIBRARY] = library.read_bytes()
    for old, new in renamed.items():
        for name, data in files.items():
            files[name] = data.replace(old.encode() + b"\0", new.encode() + b"\0")
    return {renamed.get(name, name): data for name, data in files.items()}


def record_line(name: str, data: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(data)}\n"


def pack(built: Path, folder: Path) -> str:
    base = f"amdgpu_ld-{version()}"
    glibc = "_".join(platform.libc_ver()[1].split(".")[:2])
    tag = f"py3-none-manylinux_{glibc}_{platform.machine()}"
    info = f"{base}.dist-info"

    files = {f"amdgpu_ld/{name}": (HERE / "amdgpu_ld" / name).read_bytes()
             for name in ("__init__.py", "py.typed")}
    for name, data in bundle(built / "python" / LIBRARY).items():
        files[f"amdgpu_ld/lib/{name}"] = data
    for name in COMMANDS:
        files[f"{base}.data/scripts/{name}"] = (built / name).read_bytes()
    for name in "LICENSE", "docs/integration.md":
        files[f"{info}/{Path(name).name}"] = (SOURCE / name).read_bytes()
    files[f"{info}/METADATA"] = metadata()
    files[f"{info}/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: amdgpu-ld\nRoot-Is-Purelib: false\nTag: {tag}\n".encode())
    record = "".join(record_line(name, data) for name, data in files.items())
    files[f"{info}/RECORD"] = f"{record}{info}/RECORD,,\n".encode()

    wheel = folder / f"{base}-{tag}.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (0o100755 if data.startswith(b"\x7fELF") else 0o100644) << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.name


def build_wheel(wheel_directory: str, config_settings: Settings | None = None,
                metadata_directory: str | None = None) -> str:
    """The setting `built=FOLDER` packs an existing build instead of making one."""
    built = (config_settings or {}).get("built")
    if built:
        return pack(Path(built), Path(wheel_directory))
    with tempfile.TemporaryDirectory() as folder:
        compile_in(Path(folder))
        return pack(Path(folder), Path(wheel_directory))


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
