"""Links AMDGPU objects in memory, with libamdgpu-ld.

Each thread has a handle of its own and releases the GIL, so threads link at the same time, and a
child made by fork can link too.
"""

from __future__ import annotations

import json
import os
import sys
import warnings
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Union

from . import _library
from ._library import Buffer as _Buffer
from ._library import Prepared
from ._types import NEEDS_LTO as _NEEDS_LTO
from ._types import OK as _OK
from ._types import CodeObject, Kernel, LinkError, LinkWarning, Message, Option, Script
from ._types import Contents as _Contents
from ._types import Outcome as _Outcome
from ._types import PathName as _Path

__all__ = [
    "CodeObject",
    "Input",
    "Kernel",
    "LinkError",
    "LinkWarning",
    "Linked",
    "Message",
    "Option",
    "Prepared",
    "Script",
    "inspect",
    "link",
    "link_kernels",
    "prefix",
]
__version__: str = _library.version

#: A file's contents, the same with a name for messages, a path, and so on.
Input = Union[_Contents, tuple[str, _Contents], _Path, Prepared, Script, Option]
_OnMessage = Union[Callable[[Message], object], None]


class Linked:
    """The output of a link, and a description of its kernels."""

    def __init__(self, image: bytes, description: bytes) -> None:
        self.image = image
        self._description = description

    @cached_property
    def code_objects(self) -> list[CodeObject]:
        """One for each target."""
        return _parse(self._description)

    @property
    def kernels(self) -> list[Kernel]:
        """Those of all targets."""
        return [kernel for code in self.code_objects for kernel in code.kernels]


def prefix() -> Path:
    """The installed tree. It passes for a toolkit, with bin/ld.lld and llvm/bin/ld.lld."""
    return _library.PREFIX


def link(
    inputs: Iterable[Input], args: Iterable[_Path] = (), *, on_message: _OnMessage = None
) -> bytes:
    """Links `inputs` and returns the output, or raises LinkError.

    `args` are as for the command, and stand before the inputs. For a file that HIP loads, they must
    hold "-shared". After a link that succeeds, `on_message` gets each message; by default, warnings
    are LinkWarning and text is printed.
    """
    outcome = _run(_items(inputs, args), "link")
    _deliver(map(_advise, outcome.messages), on_message)
    return outcome.image


def link_kernels(
    inputs: Iterable[Input], args: Iterable[_Path] = (), *, on_message: _OnMessage = None
) -> Linked:
    """As `link` with -shared and --no-undefined, which gives a file that HIP and ROCr load.

    The result also has each kernel's figures and arguments.
    """
    items = [Option("-shared", "--no-undefined"), *_items(inputs, args)]
    outcome = _run(items, "link and describe")
    _deliver(outcome.messages, on_message)
    return Linked(outcome.image, outcome.description)


def inspect(
    file: Input, args: Iterable[_Path] = (), *, on_message: _OnMessage = None
) -> list[CodeObject]:
    """The code objects in anything that amdgpu-inspect reads. Raises LinkError if it is damaged."""
    outcome = _run(_items([file], args), "inspect")
    _deliver(outcome.messages, on_message)
    return _parse(outcome.description)


def _items(inputs: Iterable[Input], args: Iterable[_Path]) -> list[_library.Item]:
    if isinstance(inputs, (str, bytes, bytearray, memoryview)) or isinstance(args, (str, bytes)):
        raise TypeError("inputs and args are lists, as in link([data], args=['-shared'])")
    items: list[_library.Item] = [Option(*args)]
    for number, item in enumerate(inputs):
        if isinstance(item, bytes):
            items.append(_Buffer(f"<input {number}>", item))
        elif isinstance(item, (str, Option, Prepared, os.PathLike)):
            items.append(item)
        elif isinstance(item, Script):
            items.append(_Buffer(item.name, item.text.encode(errors="surrogateescape") + b"\n"))
        elif isinstance(item, tuple):
            items.append(_Buffer.of(*item))
        else:
            items.append(_Buffer.of(f"<input {number}>", item))
    return items


def _run(items: list[_library.Item], action: _library.Action) -> _Outcome:
    outcome = _library.run(items, action)
    if outcome.status == _NEEDS_LTO:
        from . import _command  # Few links need it, and it is slow to import.

        outcome = _command.run(items)
        if outcome.status == _OK and action == "link and describe":
            described = _run([_Buffer("a.out", outcome.image)], "inspect")
            outcome = outcome._replace(description=described.description)
    outcome.check()
    return outcome


def _parse(description: bytes) -> list[CodeObject]:
    found = json.loads(description)["code_objects"]
    return [CodeObject(code["file"], code["target"], code["kernels"]) for code in found]


def _advise(message: Message) -> Message:
    """Puts the remedy for kernels that were linked without -shared into Python's terms."""
    if message.id != "fixed-address":
        return message
    advice = 'for a file that HIP loads, pass args=["-shared"] or call link_kernels'
    return message._replace(text=f"{message.text}\n>>> {advice}")


def _deliver(messages: Iterable[Message], on_message: _OnMessage) -> None:
    for message in messages:
        if on_message:
            on_message(message)
        elif message.level == "text":
            sys.stdout.write(message.text)
        else:
            warnings.warn(message.text, LinkWarning, stacklevel=3)
