"""Links AMDGPU objects in memory, with libamdgpu-ld.

Every call has a handle of its own and releases the GIL, so threads link at the same time, and a
child made by fork can link too.
"""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Literal, NamedTuple, Union

__all__ = ["Input", "LinkError", "LinkWarning", "Message", "link"]

_Level = Literal["error", "warning", "text"]
_Contents = Union[bytes, bytearray, memoryview]
_Path = Union[str, "os.PathLike[str]"]

#: A file's contents, the same with a name for messages, or a path.
Input = Union[_Contents, tuple[str, _Contents], _Path]


class Message(NamedTuple):
    """What the linker says. An id, such as "undefined-symbol", is stable; a text is not."""

    level: _Level
    id: str
    text: str


class LinkError(Exception):
    """The link failed. `messages` holds all that the linker said, in order."""

    def __init__(self, messages: list[Message]) -> None:
        super().__init__(messages)
        self.messages = messages

    def __str__(self) -> str:
        return "\n".join(message.text for message in self.messages if message.level == "error")


class LinkWarning(UserWarning):
    """A warning from a link that succeeded."""


class _RawMessage(ctypes.Structure):
    _fields_ = [("level", ctypes.c_int), ("id", ctypes.c_char_p), ("text", ctypes.c_char_p)]


_MessageHook = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(_RawMessage))


class _Hooks(ctypes.Structure):
    _fields_ = [("size", ctypes.c_size_t), ("user", ctypes.c_void_p), ("message", _MessageHook)]


_OK, _NO_MEMORY = 0, 2
_LEVELS: tuple[_Level, ...] = ("error", "warning", "text")


def _load() -> ctypes.CDLL:
    library = ctypes.CDLL(str(Path(__file__).with_name("lib") / "libamdgpu-ld.so"))
    pointer, size, text, status = ctypes.c_void_p, ctypes.c_size_t, ctypes.c_char_p, ctypes.c_int
    for name, result, arguments in (
        ("new", pointer, (pointer,)),
        ("add_args", status, (pointer, size, pointer)),
        ("add_path", status, (pointer, text)),
        ("add_memory", status, (pointer, text, text, size)),
        ("link_to_memory", status, (pointer, pointer, pointer)),
        ("free", None, (pointer,)),
        ("version", text, ()),
    ):
        function = getattr(library, f"amdgpu_ld_{name}")
        function.restype, function.argtypes = result, arguments
    return library


_library = _load()
__version__: str = _library.amdgpu_ld_version().decode()


def _encode(text: _Path) -> bytes:
    encoded = os.fsencode(text)
    if b"\0" in encoded:
        raise ValueError(f"null character in {text!r}")
    return encoded


def _add_inputs(handle: int, inputs: Iterable[Input]) -> list[bytes]:
    """Returns the contents that the library has borrowed, which must outlive the link."""
    borrowed = []
    for number, item in enumerate(inputs):
        if isinstance(item, (str, os.PathLike)):
            _library.amdgpu_ld_add_path(handle, _encode(item))
            continue
        name, contents = item if isinstance(item, tuple) else (f"<input {number}>", item)
        # Another thread could change any buffer but bytes while the GIL is released.
        data = contents if isinstance(contents, bytes) else bytes(memoryview(contents))
        borrowed.append(data)
        _library.amdgpu_ld_add_memory(handle, _encode(name), data, len(data))
    return borrowed


def _show(message: Message) -> None:
    if message.level == "text":
        sys.stdout.write(message.text)
    else:
        warnings.warn(message.text, LinkWarning, stacklevel=3)


def link(
    inputs: Iterable[Input],
    args: Iterable[_Path] = (),
    *,
    on_message: Callable[[Message], object] | None = None,
) -> bytes:
    """Links `inputs` and returns the output, or raises LinkError.

    `args` are as for the command, and stand before the inputs. After a link that succeeds,
    `on_message` gets each message; by default, warnings are LinkWarning and text is printed.
    """
    if isinstance(inputs, (str, bytes, bytearray, memoryview)) or isinstance(args, (str, bytes)):
        raise TypeError("inputs and args are lists, as in link([data], args=['-shared'])")
    words = [_encode(word) for word in args]
    messages: list[Message] = []

    def collect(_user: object, raw: ctypes._Pointer[_RawMessage]) -> None:
        text = raw[0].text.decode(errors="backslashreplace")
        messages.append(Message(_LEVELS[raw[0].level], raw[0].id.decode(), text))

    hooks = _Hooks(ctypes.sizeof(_Hooks), None, _MessageHook(collect))
    image, size = ctypes.c_void_p(), ctypes.c_size_t()
    handle = _library.amdgpu_ld_new(ctypes.byref(hooks))
    try:
        _library.amdgpu_ld_add_args(handle, len(words), (ctypes.c_char_p * len(words))(*words))
        borrowed = _add_inputs(handle, inputs)
        status = _library.amdgpu_ld_link_to_memory(handle, ctypes.byref(image), ctypes.byref(size))
        del borrowed
        # Not string_at, whose size is a C int.
        output = (ctypes.c_char * size.value).from_address(image.value).raw if image.value else b""
    finally:
        _library.amdgpu_ld_free(handle)
    if status == _NO_MEMORY:
        raise MemoryError("the linker ran out of memory")
    if status != _OK:
        raise LinkError(messages)
    for message in messages:
        (on_message or _show)(message)
    return output
