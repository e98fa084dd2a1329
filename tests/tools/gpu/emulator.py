"""Runs a kernel on eight lanes of one wave. It knows only integer instructions.

These are faults: a register, LDS byte or scratch byte that the descriptor and the metadata do not
grant; an access outside the image and the buffers; a store to a read-only segment; the use of a
load's result before the wait for it; and any instruction that is not known here. Registers, LDS and
scratch start as noise."""

import operator
import random
import re
import struct
from collections import defaultdict
from collections.abc import Callable
from typing import Any

from code_object import PF_W, SUPPLIED, Fault, Region, need
from listing import (
    EXEC,
    PRIVATE_BASE,
    SCRATCH,
    SHARED_BASE,
    VCC,
    Listing,
    Operand,
    Operation,
    Register,
)

LANES, MOST_STEPS = 8, 20_000
DYNAMIC_STACK = 1024  # What HIP gives by default to a kernel whose stack has no known size.
INPUT = random.Random(1).randbytes(256)
KERNARG, OUT, IN = (SUPPLIED + (n << 20) for n in (1, 2, 3))
WAVE_OFFSET = 0x4000


def signed(value: int, bits: int) -> int:
    value %= 1 << bits
    return value - (value >> bits - 1 << bits)


# By the stem of the name. n is the width of the sources, which arrive signed for a signed type.
ALU: dict[str, Callable[..., Any]] = {
    "mov": lambda n, a: a,
    "movk": lambda n, a: signed(a, 16),
    "sext": lambda n, a: a,
    "cvt": lambda n, a: a,
    "not": lambda n, a: ~a,
    "and": lambda n, a, b: a & b,
    "or": lambda n, a, b: a | b,
    "xor": lambda n, a, b: a ^ b,
    "andn2": lambda n, a, b: a & ~b,
    "orn2": lambda n, a, b: a | ~b,
    "xnor": lambda n, a, b: ~(a ^ b),
    "add": lambda n, a, b: a + b,
    "sub": lambda n, a, b: a - b,
    "subrev": lambda n, a, b: b - a,
    "addc": lambda n, a, b, c: a + b + c,
    "subc": lambda n, a, b, c: a - b - c,
    "subb": lambda n, a, b, c: a - b - c,
    "subrevc": lambda n, a, b, c: b - a - c,
    "min": lambda n, a, b: min(a, b),
    "max": lambda n, a, b: max(a, b),
    "mul": lambda n, a, b: a * b,
    "mul_lo": lambda n, a, b: a * b,
    "mul_hi": lambda n, a, b: a * b >> 32,
    "lshl": lambda n, a, b: a << b % n,
    "lshr": lambda n, a, b: a >> b % n,
    "ashr": lambda n, a, b: a >> b % n,
    "lshlrev": lambda n, a, b: b << a % n,
    "lshrrev": lambda n, a, b: b >> a % n,
    "ashrrev": lambda n, a, b: b >> a % n,
    "add3": lambda n, a, b, c: a + b + c,
    "or3": lambda n, a, b, c: a | b | c,
    "xor3": lambda n, a, b, c: a ^ b ^ c,
    "and_or": lambda n, a, b, c: a & b | c,
    "xad": lambda n, a, b, c: (a ^ b) + c,
    "lshl_add": lambda n, a, b, c: (a << b % n) + c,
    "add_lshl": lambda n, a, b, c: a + b << c % n,
    "lshl_or": lambda n, a, b, c: a << b % n | c,
    "bfi": lambda n, a, b, c: a & b | ~a & c,
    "alignbit": lambda n, a, b, c: (a << 32 | b) >> c % 32,
}
COMPARE: dict[str, Callable[[int, int], bool]] = {
    name: getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")
}
ACCESS = re.compile(r"(s|ds|global|flat|scratch|buffer)_(load|store)(2|2st64)?_([biu])(\d+)")
WAITS = {"wait_kmcnt": "scalar", "wait_dscnt": "lds", "wait_loadcnt": "vector"}


def within(memory: bytearray, name: str, at: int, size: int) -> memoryview:
    at %= 2**32
    need(
        at + size <= len(memory),
        f"{name} byte {at + size - 1} is used, but {len(memory)} are granted",
    )
    return memoryview(memory)[at : at + size]


class Wave:
    def __init__(self, listing: Listing, kernel: str, metadata: dict[str, str], base: int) -> None:
        self.listing, self.base, self.cpu = listing, base, listing.cpu
        self.gfx9, self.out = self.cpu.startswith("gfx9"), bytearray(256)
        self.memory = listing.code.load(base)
        self.memory += [
            Region(KERNARG, bytearray(struct.pack("<QQ256x", OUT, IN))),
            Region(OUT, self.out, PF_W),
            Region(IN, bytearray(INPUT)),
            Region(SUPPLIED, bytearray(INPUT)),
        ]
        descriptor = listing.code.address_of(kernel + ".kd")
        lds, stack, entry, rsrc3, rsrc1, rsrc2, properties = struct.unpack(
            "<II8xq20xIIIH6x", self.memory.view(base + descriptor, 64)
        )
        self.pc: int = descriptor + entry
        need(descriptor % 64 == 0 and self.pc % 256 == 0, "misaligned descriptor or entry")

        self.width = 32 if properties >> 10 & 1 else 64
        granule = 16 if self.cpu == "gfx1250" else 8 if self.gfx9 or self.width == 32 else 4
        self.granted = {"v": ((rsrc1 & 63) + 1) * granule, "s": 106, "special": 128}
        if self.gfx9:  # The AGPRs start at accum_offset.
            self.granted["v"] = min(self.granted["v"], ((rsrc3 & 63) + 1) * 4)
            self.granted["s"] = ((rsrc1 >> 6 & 15) + 1) * 8
        stack = min(stack, int(metadata["private_segment_fixed_size"]))
        if properties >> 11 & 1 and metadata.get("uses_dynamic_stack") == "true":
            stack = max(stack, DYNAMIC_STACK)

        noise = random.Random(2)
        self.lds = bytearray(noise.randbytes(min(lds, int(metadata["group_segment_fixed_size"]))))
        self.scratch = [bytearray(noise.randbytes(stack * (rsrc2 & 1))) for _ in range(self.width)]
        self.s = [noise.getrandbits(32) for _ in range(128)]
        self.v: dict[int, list[int]] = defaultdict(
            lambda: [noise.getrandbits(32) for _ in range(self.width)]
        )
        self.scc = True
        self.loads: dict[str, list[Operand]] = {"scalar": [], "lds": [], "vector": []}
        # Vector results are written last: both halves of a dual instruction read old values.
        self.results: list[tuple[Operand, int, int]] = []
        self.vcc, self.exec = (Register("special", r, self.width // 32) for r in (VCC, EXEC))
        self.set_up_registers(properties, rsrc2, stack)

    def set_up_registers(self, properties: int, rsrc2: int, stack: int) -> None:
        # The descriptor has a bit for each of these, which are (words, value).
        user = [(4, SCRATCH), (2, 0), (2, 0), (2, KERNARG), (2, 0), (2, SCRATCH), (1, stack)]
        first = 0
        for bit, (words, value) in enumerate(user):
            if properties >> bit & 1:
                self.put(Register("s", first, words), value)
                first += words
        first, group_ids = rsrc2 >> 1 & 31, (rsrc2 >> 7 & 15).bit_count()
        self.put(Register("s", first, group_ids), 0)
        if rsrc2 & 1 and self.cpu == "gfx90a":
            self.s[first + group_ids] = WAVE_OFFSET
        self.v[0][:] = range(self.width)
        self.put(self.exec, (1 << LANES) - 1)

    def run(self) -> bytes:
        for _ in range(MOST_STEPS):
            instruction = self.listing.instruction(self.pc)
            if instruction.text == "s_endpgm":
                return bytes(self.out)
            self.pc += instruction.size
            try:
                for operation in instruction.operations:
                    self.step(operation)
            except Fault as fault:
                raise Fault(f"{fault}: {instruction.text}") from None
            for result in self.results:
                self.put(*result)
            self.results.clear()
        raise Fault(f"no end after {MOST_STEPS} instructions")

    def get(self, r: Operand, lane: int = 0) -> int:
        if not isinstance(r, Register):
            return r or 0
        words = (
            self.v[n][lane] if r.file == "v" else self.s[n]
            for n in range(r.first, r.first + r.size)
        )
        value = sum(word << 32 * i for i, word in enumerate(words))
        return value >> 16 if r.half == "h" else value

    def put(self, r: Operand, value: int, lane: int = 0) -> None:
        if not isinstance(r, Register):
            return
        if r.half:
            old, value = self.v[r.first][lane], value & 0xFFFF
            value = old & 0xFFFF | value << 16 if r.half == "h" else old & ~0xFFFF | value
        for i in range(r.size):
            file, index = (self.v[r.first + i], lane) if r.file == "v" else (self.s, r.first + i)
            file[index] = value >> 32 * i & 0xFFFFFFFF

    def typed(self, r: Operand, kind: str, lane: int = 0) -> int:
        value, bits = self.get(r, lane), int(kind[1:])
        return signed(value, bits) if kind[0] == "i" else value % (1 << bits)

    def active_lanes(self) -> list[int]:
        mask = self.get(self.exec)
        return [lane for lane in range(self.width) if mask >> lane & 1]

    def check_granted(self, r: Register) -> None:
        last, most = r.first + r.size - 1, self.granted[r.file]
        need(last < most, f"{r.file}{last} is used, but {most} {r.file.upper()}GPRs are granted")

    def check_awaited(self, r: Register) -> None:
        for queue in self.loads.values():
            for load in queue:
                if isinstance(load, Register) and (load.file == "v") == (r.file == "v"):
                    apart = load.first >= r.first + r.size or r.first >= load.first + load.size
                    need(apart, "a register is used before its load was waited for")

    def step(self, operation: Operation) -> None:
        name, operands, modifiers, _ = operation
        access = ACCESS.fullmatch(name)
        for i, r in enumerate(operands):
            if isinstance(r, Register):
                self.check_granted(r)
                if i or not (access and access[2] == "load" and r.file == "v"):  # These keep order.
                    self.check_awaited(r)
        stem = re.sub(r"(_[biu]\d+)+$", "", name)
        kinds = name[len(stem) :].split("_")[1:]
        if access:
            self.access(access, operation)
        elif name.startswith("s_"):
            need(
                self.control(stem[2:], operands, modifiers)
                or self.scalar(stem[2:], kinds, operands),
                "unknown instruction",
            )
        else:
            need(name.startswith("v_") and kinds, "unknown instruction")
            self.vector(stem[2:], kinds, operands, modifiers)

    def wait(self, kind: str, left: int | None) -> None:
        if left is not None and not (kind == "scalar" and left):  # These arrive in any order.
            del self.loads[kind][: max(len(self.loads[kind]) - left, 0)]

    def control(self, stem: str, o: list[Operand], modifiers: dict[str, int]) -> bool:
        """Runs a wait or a jump. Returns false for anything else."""
        vcc, active = self.get(self.vcc), self.get(self.exec)
        conditions = {
            "branch": True,
            "scc0": not self.scc,
            "scc1": self.scc,
            "vccz": not vcc,
            "vccnz": vcc,
            "execz": not active,
            "execnz": active,
        }
        if stem == "waitcnt":
            for kind, counter in ("scalar", "lgkmcnt"), ("lds", "lgkmcnt"), ("vector", "vmcnt"):
                self.wait(kind, modifiers.get(counter))
        elif stem in WAITS:
            self.wait(WAITS[stem], self.get(o[0]))
        elif stem in ("wait_loadcnt_dscnt", "wait_storecnt_dscnt"):
            self.wait("lds", self.get(o[0]) & 63)
            self.wait("vector", self.get(o[0]) >> 8 if "load" in stem else None)
        elif (condition := stem.removeprefix("cbranch_")) in conditions:
            self.pc += 4 * self.typed(o[0], "i16") * bool(conditions[condition])
        elif stem in ("getpc", "setpc", "swappc", "call"):
            back = self.base + self.pc
            if stem == "call":
                self.pc += 4 * self.typed(o[1], "i16")
            elif stem != "getpc":
                self.pc = self.get(o[-1]) - self.base
            if stem != "setpc":
                self.put(o[0], back)
        else:
            return stem == "nop"
        return True

    def scalar(self, stem: str, kinds: list[str], o: list[Operand]) -> bool:
        """Runs scalar arithmetic. Returns false for anything else."""
        head, _, tail = stem.partition("_")
        if head in ("cmp", "cmpk") and tail in COMPARE:
            right = self.typed(o[1], "i16" if (head, kinds[0]) == ("cmpk", "i32") else kinds[0])
            self.scc = COMPARE[tail](self.typed(o[0], kinds[0]), right)
        elif stem in ("bitcmp0", "bitcmp1"):
            self.scc = self.get(o[0]) >> self.get(o[1]) % int(kinds[0][1:]) & 1 == int(stem[-1])
        elif stem == "cselect":
            self.put(o[0], self.get(o[1 if self.scc else 2]))
        elif tail in ("saveexec", "wrexec") and head in ALU:
            old = self.get(self.exec)
            self.put(self.exec, ALU[head](self.width, self.get(o[1]), old))
            self.put(o[0], old if tail == "saveexec" else self.get(self.exec))
            self.scc = self.get(self.exec) != 0
        elif re.fullmatch("lshl[1-4]_add", stem):
            value = (self.typed(o[1], "u32") << int(stem[4])) + self.typed(o[2], "u32")
            self.put(o[0], value)
            self.scc = value >= 2**32
        elif stem in ("addk", "mulk"):
            self.scalar(stem[:3], kinds, [o[0], o[0], self.typed(o[1], "i16")])
        elif stem in ALU:
            bits = int(kinds[-1][1:])
            sources = [self.typed(r, kinds[-1]) for r in o[1:]] + [self.scc] * (
                stem in ("addc", "subb")
            )
            value = ALU[stem](bits, *sources)
            self.put(o[0], value)
            if stem in ("add", "sub", "addc", "subb"):
                if bits == 32:  # The carry, or for a signed type the overflow.
                    self.scc = value != self.typed(value, kinds[0])
            elif stem in ("min", "max"):
                self.scc = COMPARE["lt" if stem == "min" else "gt"](*sources)
            elif not stem.startswith(("mov", "mul", "sext")):
                self.scc = value % (1 << bits) != 0
        else:
            return False
        return True

    def vector(
        self, stem: str, kinds: list[str], o: list[Operand], modifiers: dict[str, int]
    ) -> None:
        lanes = self.active_lanes()
        head, _, tail = stem.partition("_")
        if stem == "readlane":
            self.put(o[0], self.get(o[1], self.get(o[2]) % self.width))
        elif stem == "readfirstlane":
            self.put(o[0], self.get(o[1], min(lanes, default=0)))
        elif stem == "writelane":
            self.put(o[0], self.get(o[1]), self.get(o[2]) % self.width)
        elif head in ("cmp", "cmpx") and tail in COMPARE:
            mask = sum(
                COMPARE[tail](*(self.typed(r, kinds[0], n) for r in o[-2:])) << n for n in lanes
            )
            self.results += [
                (r, mask, 0) for r in (o[:-2] + [self.exec] if head == "cmpx" else o[:-2])
            ]
        else:
            has_carry = stem.endswith("_co") or (stem, len(o)) == ("mad", 5)
            bits, carries = int(kinds[0][1:]), 0
            for lane in lanes:
                value = self.compute(
                    stem.removesuffix("_co"), kinds, o[1 + has_carry :], modifiers, lane
                )
                carries |= (value >> bits & 1) << lane
                self.results.append((o[0], value % 65536 if bits == 16 else value, lane))
            if has_carry:
                self.results.append((o[1], carries, 0))

    def compute(
        self,
        stem: str,
        kinds: list[str],
        sources: list[Operand],
        modifiers: dict[str, int],
        lane: int,
    ) -> int:
        kind, bits = kinds[-1], int(kinds[-1][1:])
        a = [self.typed(r, kind, lane) for r in sources]
        if stem == "mad":
            return a[0] * a[1] + self.typed(sources[2], kinds[0], lane)
        if stem == "bfe":
            field = a[0] >> a[1] % 32 & (1 << a[2] % 32) - 1
            return signed(field, a[2] % 32) if kind[0] == "i" and field else field
        if stem == "cndmask":
            return a[self.get(sources[2] if sources[2:] else self.vcc) >> lane & 1]
        if stem == "bitop3":  # The modifier is a truth table over the bits of the sources.
            rows = (sum((x >> i & 1) << 2 - k for k, x in enumerate(a)) for i in range(bits))
            return sum((modifiers.get("bitop3", 0) >> row & 1) << i for i, row in enumerate(rows))
        if stem == "mbcnt_lo":
            return (a[0] & (1 << lane) - 1).bit_count() + a[1]
        if stem == "pk_mov":
            picks = modifiers.get("op_sel", 0)
            words = (self.get(r, lane) >> 32 * (picks >> i & 1) for i, r in enumerate(sources))
            return sum(word % 2**32 << 32 * i for i, word in enumerate(words))
        if stem in ("addc", "subc", "subrevc"):
            a[2] = self.get(sources[2]) >> lane & 1
        need(stem in ALU, "unknown instruction")
        return int(ALU[stem](bits, *a))

    def access(self, form: re.Match[str], operation: Operation) -> None:
        space, verb, pair, kind, bits = form.groups()
        _, o, modifiers, half = operation
        size, load, offset = int(bits) // 8, verb == "load", modifiers.get("offset", 0)
        if space == "s":
            need(load, "unknown instruction")
            at = (self.get(o[1]) + self.get(o[2]) + offset) % 2**64 & -min(size, 4)
            self.put(o[0], int.from_bytes(self.memory.view(at, size), "little", signed=kind == "i"))
            self.loads["scalar"].append(o[0])
            return
        data, address = (o[0], o[1]) if load or space == "buffer" else (o[1], o[0])
        assert isinstance(data, Register)
        data = data._replace(half=half)
        for lane in self.active_lanes():
            at = self.get(address, lane) * (size if "scale_offset" in modifiers else 1) + offset
            if space == "ds":
                stride = size * (64 if pair == "2st64" else 1)
                steps = [modifiers.get(f"offset{i}", 0) for i in range(2)] if pair else [0]
                views = [within(self.lds, "LDS", at + step * stride, size) for step in steps]
            elif space == "buffer":  # Only as the stack. A scalar offset counts the whole wave.
                need(self.get(o[2]) % 2**64 == SCRATCH + WAVE_OFFSET, "scratch is not set up")
                views = [
                    within(self.scratch[lane], "scratch", at + self.get(o[3]) // self.width, size)
                ]
            elif space == "scratch":
                views = [within(self.scratch[lane], "scratch", at + self.get(o[2]), size)]
            else:
                at = (at + sum(map(self.get, o[2:]))) % 2**64
                aperture = self.aperture(at, size, lane) if space == "flat" else None
                views = [aperture or self.memory.view(at, size, store=not load)]
            if load:
                value = int.from_bytes(b"".join(views), "little", signed=kind == "i")
                self.results.append((data, value, lane))
            else:
                for view, source in zip(views, [data, *o[2:]]):
                    view[:] = (self.get(source, lane) % (1 << size * 8)).to_bytes(size, "little")
        awaited = data if load and not half else None  # The other half may be used meanwhile.
        if space in ("ds", "flat"):
            self.loads["lds"].append(awaited)
        if space != "ds" and (load or self.gfx9):
            self.loads["vector"].append(awaited)

    def aperture(self, at: int, size: int, lane: int) -> memoryview | None:
        """The LDS or scratch that a flat address stands for, if it does."""
        if at >> 32 == SHARED_BASE >> 32:
            return within(self.lds, "LDS", at, size)
        if at >> 32 == (SCRATCH + (lane << 52) if self.cpu == "gfx1250" else PRIVATE_BASE) >> 32:
            return within(self.scratch[lane], "scratch", at, size)
        return None
