"""A code object's instructions, parsed from the text of llvm-objdump-22."""

import re
import subprocess
from typing import NamedTuple

from code_object import PF_X, CodeObject, need

PROCESSORS = {0x3F: "gfx90a", 0x4C: "gfx942", 0x41: "gfx1100", 0x4E: "gfx1201", 0x49: "gfx1250"}
SHARED_BASE, PRIVATE_BASE, SCRATCH = 1 << 48, 2 << 48, 3 << 48
VCC, EXEC = 106, 126


class Register(NamedTuple):
    file: str  # "s", "v", or "special" for the named registers among the scalar ones.
    first: int
    size: int
    half: str | None = None


Operand = Register | int | None


class Operation(NamedTuple):
    name: str
    operands: list[Operand]
    modifiers: dict[str, int]
    half: str | None = None  # Of the register that a 16-bit load or store uses.


class Instruction(NamedTuple):
    text: str
    size: int
    operations: list[Operation]  # Two for a dual instruction.


# These give each operation one name, whatever the generation.
SPELLINGS = [
    (r"_e32$|_e64$|_dual|_nc|_d16(_hi)?", ""),
    (r"^(s_(?:add|sub)k?|v_mad)_co", r"\1"),
    (r"^s_add_ci", "s_addc"),
    (r"^s_sub_ci", "s_subb"),
    (r"^v_(add|sub|subrev)_co_ci", r"v_\1c_co"),
    (r"^v_subb(rev)?_co", r"v_sub\1c_co"),
    (r"_pc_i64", "pc_b64"),
    (r"_not1", "n2"),
    (r"^ds_read", "ds_load"),
    (r"^ds_write", "ds_store"),
    (r"_2addr_stride64", "2st64"),
    (r"_2addr", "2"),
    (r"dword$", "b32"),
    *((f"dwordx{count}$", f"b{32 * count}") for count in (2, 3, 4, 8, 16)),
    (r"_s(byte|short)$", r"_i\1"),
    (r"_(byte|short)$", r"_b\1"),
    (r"byte$", "8"),
    (r"short$", "16"),
    (r"^v_bitop2", "v_bitop3"),
    (r"^(s_cmpk?)_lg", r"\1_ne"),
]
NAMED: dict[str, Operand] = {
    "vcc": Register("special", VCC, 2),
    "vcc_lo": Register("special", VCC, 1),
    "vcc_hi": Register("special", VCC + 1, 1),
    "exec": Register("special", EXEC, 2),
    "exec_lo": Register("special", EXEC, 1),
    "exec_hi": Register("special", EXEC + 1, 1),
    "m0": Register("special", 124, 1),
    "flat_scratch_lo": Register("special", 104, 1),
    "flat_scratch_hi": Register("special", 105, 1),
    "src_shared_base": SHARED_BASE,
    "src_private_base": PRIVATE_BASE,
    "src_flat_scratch_base_lo": SCRATCH,
    "off": None,
    "null": None,
}
NUMBERED_MODIFIERS = {"offset", "offset0", "offset1", "bitop3"}
PLAIN_MODIFIERS = set("offen scale_offset glc slc dlc sc0 sc1 nt nv scope th".split())
# Timing, caches and other waves are not modelled.
IGNORED = re.compile(
    r"s_(nop|clause|delay_alu|barrier(_signal|_wait)?|set_inst_prefetch_distance|setreg_imm32_b32|"
    r"sendmsg|waitcnt_(vscnt|depctr)|wait_(alu|(x|exp|bvh|sample|store)cnt))$|"
    r"v_nop|buffer_(gl._|wb)?inv|global_(inv|wb)"
)


def parse(text: str) -> Operation:
    name, _, rest = text.partition(" ")
    if IGNORED.match(name):
        return Operation("s_nop", [], {})
    if name == "s_waitcnt":
        return Operation(name, [], {key: int(n) for key, n in re.findall(r"(\w+)\((\d+)\)", rest)})
    half = "h" if "_d16_hi" in name else "l" if "_d16" in name else None
    for pattern, replacement in SPELLINGS:
        name = re.sub(pattern, replacement, name)
    name, operands, modifiers, _ = operation = Operation(name, [], {}, half)
    for word in re.split(r",? ", rest) if rest else []:
        key, _, value = word.partition(":")
        if key in NUMBERED_MODIFIERS:
            modifiers[key] = int(value, 0)
        elif key in PLAIN_MODIFIERS:
            modifiers[key] = 1
        elif key == "op_sel" and (name == "v_pk_mov_b32" or ".h" in rest):
            modifiers[key] = int(value[-2::-2], 2)
        elif m := re.fullmatch(r"([sv])(?:(\d+)(?:\.([lh]))?|\[(\d+):(\d+)\])", word):
            first = int(m[2] or m[4])
            operands.append(Register(m[1], first, int(m[5] or first) - first + 1, m[3]))
        elif m := re.fullmatch(r"(?:lit(?:64)?\()?(-?\d+|0x[0-9a-f]+)\)?", word):
            operands.append(int(m[1], 0))
        else:
            need(word in NAMED, f"unknown operand {word} in {text}")
            operands.append(NAMED[word])
    return operation


class Listing:
    def __init__(self, code: CodeObject) -> None:
        need(code.machine in PROCESSORS, f"no model of processor {code.machine:#x}")
        self.code, self.cpu = code, PROCESSORS[code.machine]
        self.ranges = [
            range(at, at + len(data)) for at, data, flags in code.segments if flags & PF_X
        ]
        need(self.ranges, "no executable segment")
        self.lines: dict[int, tuple[str, bytes]] = {}
        self.parsed: dict[int, Instruction] = {}
        self.disassemble()

    def disassemble(self, *options: str) -> None:
        if self.cpu.startswith("gfx1"):  # Without this, v0.h is printed as v128.
            options += ("--mattr=+real-true16",)
        text = subprocess.check_output(
            ["llvm-objdump-22", "-d", "-z", *options, self.code.path], text=True
        )
        for line, at, words in re.findall(
            r"^\t(.*?) *// ([0-9A-F]+):((?: [0-9A-F]{8})+)", text, re.M
        ):
            self.lines[int(at, 16)] = line, b"".join(bytes.fromhex(w)[::-1] for w in words.split())

    def instruction(self, at: int) -> Instruction:
        if at not in self.parsed:
            need(
                at % 4 == 0 and any(at in r for r in self.ranges),
                f"jump to {at:#x}, which is not code",
            )
            if at not in self.lines:  # Data between functions can put the listing out of step.
                self.disassemble(f"--start-address={at}", f"--stop-address={at + 64}")
            need(at in self.lines, f"no instruction at {at:#x}")
            text, encoding = self.lines[at]
            loaded = self.code.segments.view(at, len(encoding))
            need(loaded == encoding, f"sections and segments disagree at {at:#x}")
            self.parsed[at] = Instruction(text, len(encoding), [*map(parse, text.split(" :: "))])
        return self.parsed[at]
