#!/usr/bin/env python3
"""Holds the decoder to LLVM's disassembler on every opcode of every table.

usage: opcodes.py DECODE_DUMP VERSION SKIPS_FILE

Each valid opcode is tried with random registers, switches, literals, DPP and SDWA. The length and
the registers must be those of llvm-objdump-22. Version 23 serves the processors that 22 lacks,
through the libLLVM beside clang-23, since not every package of it has llvm-objdump.
"""

import importlib.machinery
import itertools
import random
import re
import shutil
import subprocess
import sys
import tempfile
import types
from pathlib import Path
from typing import Any

sys.dont_write_bytecode = True
tables: Any = types.ModuleType("tables")
sys.modules["tables"] = tables
SCRIPT = Path(__file__).resolve().parents[2] / "scripts/decoder-tables"
importlib.machinery.SourceFileLoader("tables", str(SCRIPT)).exec_module(tables)

SAMPLES = 4
# Where the instruction alone does not fix a width, the decoder may name more registers than LLVM.
UPPER_BOUND = re.compile(r"image_|exp(ort)? |\w+f8f6f4")
DPP8, SDWA, DPP, LITERAL_64, LITERAL = 233, 249, 250, 254, 255


def longer_sources(table: Any, form: Any, field: Any) -> list[int]:
    """The codes that add words. LLVM may crash on one that the processor does not have there."""
    is_gfx9, is_gfx10 = table.name.startswith("gfx9"), table.name == "gfx10"
    is_short = form.words == 1
    codes = [LITERAL] * (is_short or not is_gfx9)
    codes += [LITERAL_64] * (table.has_literal_64 and is_short)
    if field.at == form.source_at and (is_short or not (is_gfx9 or is_gfx10)):
        codes += [DPP] + [SDWA] * (is_gfx9 or is_gfx10) + [DPP8, DPP8 + 1] * (not is_gfx9)
    return codes


def vary(rng: random.Random, run: Any, table: Any, form: Any, bits: int) -> int:
    """Makes random changes to an instruction, and keeps each that leaves it valid."""
    mnemonic = run(bits)[1].split()[0]
    # LLVM crashes on some operands that a matrix or barrier instruction cannot have.
    is_touchy = re.match(r"v_s?(w?mma|m?mfma)|s_\w*barrier", mnemonic)

    def attempt(changed: int) -> None:
        nonlocal bits
        if run(changed)[1].startswith(mnemonic.removesuffix("_e32")):
            bits = changed

    for bit in (*form.switches, *form.agpr_bits):
        if rng.random() < 0.5:
            attempt(tables.flipped(form, bits, bit)[0])
    if form.name == "smem" and form.switches and not bits >> 17 & 1:
        bits &= ~(1 << 14)  # Or one of the two offsets would go unread.
    for field in form.fields:
        wants_vgpr = form.name == "vinterp" or bool(is_touchy)
        is_vgpr = field.bits == 9 and (rng.random() < 0.7 or wants_vgpr)
        number = rng.randrange(0, 208, 2) if is_vgpr else rng.randrange(0, 84, 4)
        attempt(tables.put(bits, field.at, field.bits, 256 * is_vgpr + number >> field.scale))
        if field.bits >= 8 and not is_vgpr and rng.random() < 0.4:  # A constant, or a high VGPR.
            attempt(tables.put(bits, field.at, field.bits, rng.randrange(129, 200)))
    if form.is_image():
        attempt(bits ^ rng.randrange(16) << form.dmask_at())
    sources = [f for f in form.fields
               if f.name.startswith("src") and longer_sources(table, form, f)]
    if sources and rng.random() < 0.6 and not is_touchy:
        field = rng.choice((sources[0], rng.choice(sources)))
        code = rng.choice(longer_sources(table, form, field))
        word = rng.randrange(0, 100, 2) | {DPP: 0xFF00E400, SDWA: 0x060600}.get(code, 0)
        extended = tables.put(bits, field.at, field.bits, code) | word << 32 * form.words
        if run(extended)[0] > run(bits)[0]:
            bits = extended
        if code == SDWA and bits == extended:
            for change in 1 << 55, 1 << 63, 6 << 56, 0x06 << 40 ^ 0xA8 << 40:
                if rng.random() < 0.5 and (form.name == "vopc" or change >> 48):
                    attempt(bits ^ change)
    return bits


def samples_of(run: Any, table: Any, rng: random.Random) -> list[bytes]:
    found = []
    for form in table.formats:
        for opcode in tables.opcodes_of(table.formats, form):
            if forms := tables.valid_forms(run, form, opcode):
                varied = [vary(rng, run, table, form, rng.choice(forms)) for _ in range(SAMPLES)]
                for bits in forms[0], *varied:
                    found.append(bits.to_bytes(tables.LONGEST, "little")[:run(bits)[0]])
    return found


def by_objdump(processor: str, wave_size: int, samples: list[bytes]) -> list[tuple[int, str]]:
    """A label before each instruction keeps one length from spoiling the next."""
    features = tables.features_of(processor, wave_size)
    source = "".join(f"i{i}: .byte {','.join(map(str, sample))}\n"
                     for i, sample in enumerate(samples))
    with tempfile.NamedTemporaryFile() as made:
        subprocess.run(["llvm-mc-22", "-triple=amdgcn-amd-amdhsa", f"-mcpu={processor}",
                        "-filetype=obj", "-o", made.name], input=source, text=True, check=True)
        listing = subprocess.run(["llvm-objdump-22", "-dz", f"--mattr={features}", made.name],
                                 capture_output=True, text=True, check=True).stdout
    lines = re.findall(r"<i\d+>:\n\t(.*?)\s*// \w+:((?: [0-9A-F]{8})*)", listing)
    return [(4 * len(words.split()), text) for text, words in lines]


def registers_in(text: str) -> set[tuple[str, int]]:
    return {(file, number) for file, single, _, first, last in tables.REGISTER.findall(text)
            for number in range(int(single or first), int(single or last) + 1)}


def agrees(ours: str, size: int, text: str) -> bool:
    if text.startswith("image_bvh"):
        text = text.removesuffix(" a16")  # A modifier, and no AGPR.
    got, want = registers_in(ours), registers_in(text)
    is_right = got >= want if UPPER_BOUND.match(text) else got == want
    return is_right and int(ours.split()[0]) == size


def main() -> int:
    dump, version, skips = sys.argv[1:]
    tool = "llvm-objdump-22" if version == "22" else "clang-23"
    if not (path := shutil.which(tool)):
        with open(skips, "a") as file:
            print(f"decode/opcodes-{version}: {tool} is not installed", file=file)
        return 77
    llvm, _ = tables.load_llvm(str(Path(path).resolve().parents[1] / f"lib/libLLVM-{version}.so"))
    count = wrong = 0
    for table in tables.TABLES:
        for processor, wave_size in itertools.product(table.processors.split(), table.wave_sizes):
            if tables.llvm_knows(22, processor) != (version == "22"):
                continue
            run = tables.Disassembler(llvm, processor, wave_size)
            samples = samples_of(run, table, random.Random(f"{processor} {wave_size}"))
            theirs = (by_objdump(processor, wave_size, samples) if version == "22"
                      else [run(int.from_bytes(sample, "little")) for sample in samples])
            ours = subprocess.run([dump, "instructions", processor, str(wave_size)], check=True,
                                  input="".join(sample.hex() + "\n" for sample in samples),
                                  capture_output=True, text=True).stdout.splitlines()
            assert len(ours) == len(theirs) == len(samples) > 1000 * SAMPLES
            count += len(samples)
            for sample, line, (size, text) in zip(samples, ours, theirs):
                if not agrees(line, size, text):
                    print(f"{processor} wave{wave_size} {sample.hex()}: {text}: {line}")
                    wrong += 1
    print(f"{wrong} of {count} instructions differ")
    return 1 if wrong or not count else 0


if __name__ == "__main__":
    sys.exit(main())
