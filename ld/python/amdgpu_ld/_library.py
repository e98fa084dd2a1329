"""Calls libamdgpu-ld through ctypes.

No Python code runs while the library does. An exception in a callback, such as the one for Ctrl-C,
could not be passed on, so the library's own hook keeps the messages until the call has returned.
"""

from __future__ import annotations

import ctypes
import os
import threading
import time
import weakref
from ctypes import POINTER, byref, c_char_p, c_int, c_size_t, c_ssize_t, c_void_p
from pathlib import Path
from typing import Literal, NamedTuple, Union

from ._types import NO_MEMORY, OK, Contents, Level, Message, Option, Outcome, PathName

PREFIX = Path(__file__).resolve().with_name("prefix")
LEVELS: tuple[Level, ...] = ("error", "warning", "text")

# A handle keeps the memory of its largest link. A link that took longer than this may have needed
# much, and gains nothing from finding it warm.
SECONDS_WORTH_A_WARM_HANDLE = 0.05


class RawMessage(ctypes.Structure):
    _fields_ = [("level", c_int), ("id", c_char_p), ("text", c_char_p)]


class Log(ctypes.Structure):
    _fields_ = [("messages", POINTER(POINTER(RawMessage))), ("count", c_size_t), ("lost", c_size_t)]

    def hooks(self) -> Hooks:
        hook = ctypes.cast(library.amdgpu_ld_log_add, c_void_p)
        return Hooks(ctypes.sizeof(Hooks), ctypes.addressof(self), hook)

    def read(self) -> list[Message]:
        return [
            Message(LEVELS[raw.level], raw.id.decode(), raw.text.decode(errors="backslashreplace"))
            for raw in (self.messages[i][0] for i in range(self.count))
        ]


class Hooks(ctypes.Structure):
    _fields_ = [("size", c_size_t), ("user", c_void_p), ("message", c_void_p)]


class PyBuffer(ctypes.Structure):
    _fields_ = [("buf", c_void_p), ("obj", c_void_p), ("len", c_ssize_t), ("rest", c_void_p * 8)]


def load() -> ctypes.CDLL:
    # A wheel that was built from source brings copies of these. libelf needs the other two.
    for bundled in sorted(PREFIX.glob("lib/ald*"), reverse=True):
        ctypes.CDLL(str(bundled))
    name = "bin/libamdgpu-ld.dll" if os.name == "nt" else "lib/libamdgpu-ld.so.0"
    loaded = ctypes.CDLL(str(PREFIX / name))
    pointer, size, text, status = c_void_p, c_size_t, c_char_p, c_int
    for name, result, arguments in (
        ("new", pointer, (pointer,)),
        ("add_args", status, (pointer, size, pointer)),
        ("add_path", status, (pointer, text)),
        ("add_memory", status, (pointer, text, pointer, size)),
        ("prepare_path", status, (pointer, text, pointer)),
        ("prepare_memory", status, (pointer, text, pointer, size, pointer)),
        ("add_prepared", status, (pointer, pointer)),
        ("input_free", None, (pointer,)),
        ("keep_kernels", status, (pointer,)),
        ("link_to_memory", status, (pointer, pointer, pointer)),
        ("inspect", status, (pointer,)),
        ("code_objects_json", text, (pointer,)),
        ("undefined_name", text, (pointer, size)),
        ("log_clear", None, (pointer,)),
        ("reset", None, (pointer,)),
        ("free", None, (pointer,)),
        ("version", text, ()),
    ):
        function = getattr(loaded, f"amdgpu_ld_{name}")
        function.restype, function.argtypes = result, arguments
    return loaded


library = load()
version: str = library.amdgpu_ld_version().decode()
get_buffer = ctypes.PYFUNCTYPE(c_int, ctypes.py_object, c_void_p, c_int)(
    ("PyObject_GetBuffer", ctypes.pythonapi)
)
release_buffer = ctypes.PYFUNCTYPE(None, c_void_p)(("PyBuffer_Release", ctypes.pythonapi))


def encode(text: PathName) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"null character in {text!r}")
    return encoded


class Buffer(NamedTuple):
    """An input in memory. While a view of it exists, its owner can neither move nor free it."""

    name: str
    data: bytes | memoryview

    @staticmethod
    def of(name: str, contents: Contents) -> Buffer:
        if isinstance(contents, bytes):
            return Buffer(name, contents)
        view = memoryview(contents)
        return Buffer(name, view if view.c_contiguous else view.tobytes())

    def address_and_size(self) -> tuple[bytes | int, int]:
        if isinstance(self.data, bytes):
            return self.data, len(self.data)
        # ctypes itself gives the address only of a buffer that is writable.
        raw = PyBuffer()
        try:
            get_buffer(self.data, byref(raw), 0)
            return raw.buf, raw.len
        finally:
            release_buffer(byref(raw))


class Prepared:
    """An input, such as a device library, that is read and indexed once for any number of links.

    It never changes, so threads may share it."""

    def __init__(self, file: Contents | tuple[str, Contents] | PathName) -> None:
        self._pointer, log = c_void_p(), Log()
        # The command, which links bitcode, needs the file itself.
        self._source: Buffer | str
        hooks, result = byref(log.hooks()), byref(self._pointer)
        try:
            if isinstance(file, (str, os.PathLike)):
                self._source = os.path.abspath(file)
                status = library.amdgpu_ld_prepare_path(hooks, encode(file), result)
            else:
                name, contents = file if isinstance(file, tuple) else ("<prepared>", file)
                data = contents if isinstance(contents, bytes) else memoryview(contents).tobytes()
                self._source = Buffer(name, data)
                status = library.amdgpu_ld_prepare_memory(
                    hooks, encode(name), data, len(data), result
                )
            Outcome(status, log.read()).check()
        finally:
            library.amdgpu_ld_log_clear(byref(log))
        weakref.finalize(self, library.amdgpu_ld_input_free, self._pointer).atexit = False

    def __reduce__(self) -> tuple[type[Prepared], tuple[Buffer | str]]:
        return Prepared, (self._source,)


Item = Union[Option, Buffer, Prepared, PathName]
Action = Literal["link", "link and describe", "inspect"]


def free_handle(pointer: int, process: int) -> None:
    # A child of fork drops the handles of the other threads, which may have been in mid-link.
    if process == os.getpid():
        library.amdgpu_ld_free(pointer)


class Handle:
    def __init__(self) -> None:
        self.log = Log()
        self.pointer = library.amdgpu_ld_new(byref(self.log.hooks()))
        # Not at exit, when a daemon thread may still be linking.
        weakref.finalize(self, free_handle, self.pointer, os.getpid()).atexit = False

    def add(self, item: Item) -> None:
        if isinstance(item, Buffer):
            library.amdgpu_ld_add_memory(self.pointer, encode(item.name), *item.address_and_size())
        elif isinstance(item, Prepared):
            library.amdgpu_ld_add_prepared(self.pointer, item._pointer)
        elif isinstance(item, Option):
            words = (c_char_p * len(item.words))(*map(encode, item.words))
            library.amdgpu_ld_add_args(self.pointer, len(words), words)
        else:
            library.amdgpu_ld_add_path(self.pointer, encode(item))

    def undefined(self) -> tuple[str, ...]:
        names: list[str] = []
        while (name := library.amdgpu_ld_undefined_name(self.pointer, len(names))) is not None:
            names.append(name.decode(errors="surrogateescape"))
        return tuple(names)

    def run(self, items: list[Item], action: Action) -> Outcome:
        for item in items:
            self.add(item)
        image, size, description = c_void_p(), c_size_t(), b""
        if action == "link and describe":
            library.amdgpu_ld_keep_kernels(self.pointer)
        if action == "inspect":
            status = library.amdgpu_ld_inspect(self.pointer)
        else:
            status = library.amdgpu_ld_link_to_memory(self.pointer, byref(image), byref(size))
        if status == OK and action != "link":
            description = library.amdgpu_ld_code_objects_json(self.pointer)
        if self.log.lost or description is None:
            status = NO_MEMORY
        if status != OK:
            return Outcome(status, self.log.read(), undefined=self.undefined())
        # Not string_at, whose size is a C int.
        output = (ctypes.c_char * size.value).from_address(image.value).raw if image.value else b""
        return Outcome(status, self.log.read(), output, (), description)


idle = threading.local()


def run(items: list[Item], action: Action) -> Outcome:
    # The handle is taken away while it works, since a signal handler may link too.
    handle = vars(idle).pop("handle", None) or Handle()
    start = time.monotonic()
    try:
        outcome = handle.run(items, action)
    finally:
        library.amdgpu_ld_reset(handle.pointer)
        library.amdgpu_ld_log_clear(byref(handle.log))
    if handle.pointer and time.monotonic() - start < SECONDS_WORTH_A_WARM_HANDLE:
        idle.handle = handle
    return outcome
