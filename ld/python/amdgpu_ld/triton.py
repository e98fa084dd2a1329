"""Makes Triton link its kernels for AMD GPUs with amdgpu-ld: call `install()` before they compile."""

from __future__ import annotations

import importlib
import inspect
import os
from pathlib import Path
from typing import Any

from . import __version__, link, prefix

__all__ = ["install"]


def _link_hsaco(source: str, output: str) -> None:
    Path(output).write_bytes(link([source], ["-shared"]))


def _path_to_lld() -> Path:
    return prefix() / "bin" / ("ld.lld.exe" if os.name == "nt" else "ld.lld")


def _unknown(cause: str) -> RuntimeError:
    version = getattr(importlib.import_module("triton"), "__version__", "of no version")
    return RuntimeError(
        f"amdgpu-ld {__version__} cannot switch Triton {version}: {cause}. Nothing was changed. "
        "It knows the AMD back end of Triton 3.0 to 3.6."
    )


def install() -> None:
    """Switches Triton's AMD back end, and no other. Raises RuntimeError for an unknown Triton."""
    importlib.import_module("triton")
    try:
        compiler = importlib.import_module("triton.backends.amd.compiler")
        backend = compiler.HIPBackend
        step, plain_hash = inspect.unwrap(backend.make_hsaco).__code__.co_names, backend.hash
    except (ImportError, AttributeError) as error:
        raise _unknown(str(error)) from error
    if hasattr(backend, "links_with_amdgpu_ld"):
        return

    # Newer releases call lld in their own process, and older ones run it. A function is replaced
    # only if the last step of a compilation names it.
    if "link_hsaco" in step and hasattr(compiler, "amd"):
        compiler.amd.link_hsaco = _link_hsaco
    elif "path_to_rocm_lld" in step:
        backend.path_to_rocm_lld = staticmethod(_path_to_lld)
    else:
        raise _unknown("its make_hsaco calls neither link_hsaco nor path_to_rocm_lld")

    # This is part of the key of Triton's cache, which would else hand back the files of ld.lld.
    def hash_with_linker(self: Any) -> str:
        return f"{plain_hash(self)}-amdgpu-ld-{__version__}"

    backend.hash = hash_with_linker
    backend.links_with_amdgpu_ld = True
