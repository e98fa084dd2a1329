"""What a link takes and gives."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple, Union

OK, FAILED, NO_MEMORY, NEEDS_LTO = range(4)  # amdgpu_ld_status

Level = Literal["error", "warning", "text"]
Contents = Union[bytes, bytearray, memoryview]
PathName = Union[str, "os.PathLike[str]"]

#: A kernel's figures under the keys of --kernel-report, and its "arguments".
Kernel = dict[str, Any]


class Option:
    """Words of the command line that stand between inputs, as in Option("--whole-archive")."""

    def __init__(self, *words: PathName) -> None:
        self.words = words


class Script(NamedTuple):
    """A linker script in memory. A version script goes inside VERSION { }."""

    text: str
    name: str = "<script>"


class Message(NamedTuple):
    """What the linker says. An id, such as "undefined-symbol", is stable; a text is not."""

    level: Level
    id: str
    text: str


class CodeObject(NamedTuple):
    """The kernels for one target, such as "gfx90a:xnack+", and the file that holds them."""

    file: str
    target: str
    kernels: list[Kernel]


class LinkError(Exception):
    """The link failed.

    `messages` holds all that the linker said, in order. `undefined` holds the raw name of every
    undefined symbol, whatever the error limit.
    """

    def __init__(self, messages: list[Message], undefined: Iterable[str] = ()) -> None:
        super().__init__(messages)
        self.messages = messages
        self.undefined = list(undefined)

    def __str__(self) -> str:
        return "\n".join(message.text for message in self.messages if message.level == "error")


class LinkWarning(UserWarning):
    """A warning from a link that succeeded."""


class Outcome(NamedTuple):
    """What came of a call to the library or to the command."""

    status: int
    messages: list[Message]
    image: bytes = b""
    undefined: tuple[str, ...] = ()
    description: bytes = b""  # The code objects as JSON, if they were asked for.

    def check(self) -> None:
        if self.status == NO_MEMORY:
            raise MemoryError("the linker ran out of memory") from LinkError(self.messages)
        if self.status != OK:
            raise LinkError(self.messages, self.undefined)
