"""The inputs, one function per workload.

All but gcc-runtime are generated. Each assembles a template once with amdgpu-as, and makes its objects
by overwriting marks such as Xself_000 in the bytes with numbers of the same length.
"""

import random
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

WORDS = "tile wave lane reduce gather stencil buffer layout kernel packed strided iterator".split()
BODY = "v_add_f32 v1, v2, v3\nv_mul_f32 v2, v1, v3\ns_mov_b32 s4, 0x12345\n"  # 16 bytes


class Missing(Exception):
    """A package that the workload needs is not installed."""


@dataclass
class Maker:
    assembler: Path
    folder: Path
    scale: float
    dice: random.Random

    def count(self, usual: int) -> int:
        return max(2, round(usual * self.scale))

    def name(self, words: int) -> str:
        return "_".join(self.dice.choices(WORDS, k=words))

    def assemble(self, text: str, target: str = "-mcpu=gfx1100") -> bytes:
        command = [str(self.assembler), "-triple=amdgcn-amd-amdhsa", *target.split()]
        command += ["-filetype=obj", "-", "-o", "-"]
        return subprocess.run(command, input=text.encode(), stdout=subprocess.PIPE, check=True).stdout

    def save(self, number: int, template: bytes, **marks: int) -> str:
        for mark, value in {"self": number, **marks}.items():
            template = template.replace(f"X{mark}_000".encode(), f"n{value:08}".encode())
        (self.folder / f"{number}.o").write_bytes(template)
        return f"{number}.o"

    def archive(self, name: str, members: list[str]) -> str:
        subprocess.run(["ar", "rcsD", name, *members], cwd=self.folder, check=True)
        for member in members:
            (self.folder / member).unlink()
        return name


def function(name: str, body: str, visibility: str = "hidden") -> str:
    visibility = f".{visibility} {name}" if visibility else ""
    return f"""
        .globl {name}
        {visibility}
        .type {name}, @function
        .p2align 2
        {name}:
        {body}
        s_setpc_b64 s[30:31]
        .size {name}, . - {name}
    """


def address_of(name: str, how: str = "rel32") -> str:
    return (
        f"s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, {name}@{how}@lo+4\n"
        f"s_addc_u32 s1, s1, {name}@{how}@hi+12\n"
    )


def kernel(name: str, body: str, arguments: int) -> str:
    args = ", ".join(
        f"{{.name: argument{i}, .offset: {8 * i}, .size: 8, .value_kind: by_value}}"
        for i in range(arguments)
    )
    return f"""
        .text
        .p2align 8
        {function(name, body, "protected")}
        .rodata
        .p2align 6
        .amdhsa_kernel {name}
        .amdhsa_next_free_vgpr 8
        .amdhsa_next_free_sgpr 32
        .amdhsa_wavefront_size32 1
        .end_amdhsa_kernel
        .amdgpu_metadata
        amdhsa.version: [1, 2]
        amdhsa.kernels:
          - {{.name: {name}, .symbol: {name}.kd, .args: [{args}],
             .kernarg_segment_size: {8 * arguments}, .kernarg_segment_align: 8,
             .group_segment_fixed_size: 0, .private_segment_fixed_size: 0, .wavefront_size: 32,
             .vgpr_count: 8, .sgpr_count: 34, .max_flat_workgroup_size: 256}}
        .end_amdgpu_metadata
    """


def debug_info(strings: list[str], addresses: list[str]) -> str:
    """Not DWARF, but shaped like it: strings, a table of offsets to them, and addresses."""
    text = '.section .debug_str, "MS", @progbits, 1\n'
    text += "".join(f'.Ls{i}: .asciz "{string}"\n' for i, string in enumerate(strings))
    text += '.section .debug_str_offsets, "", @progbits\n'
    text += "".join(f".long .Ls{i}\n" for i in range(len(strings)))
    text += f'.section .debug_info, "", @progbits\n.fill {len(strings)}, 8, 7\n'
    text += '.section .debug_addr, "", @progbits\n'
    return text + "".join(f".quad {name}\n" for name in addresses)


def one_kernel(maker: Maker) -> list[str]:
    """What a JIT compiler hands over: 12 KB of code with a little debug information."""
    text = kernel("scale", BODY * 750, 8) + debug_info(WORDS, ["scale"])
    return ["-shared", maker.save(0, maker.assemble(text))]


def runtime_archive(maker: Maker) -> list[str]:
    """A program that needs a tenth of a library of 1,500 members."""
    strings = [maker.name(3) for _ in range(100)]
    text = function("Xself_000", BODY * 200 + address_of("Xnext_000"))
    member = maker.assemble(text + debug_info(strings, ["Xself_000"]))
    members = [maker.save(i, member, next=max(i - 10, 0)) for i in range(1500)]
    main = maker.assemble(kernel("main", address_of("Xnext_000"), 2))
    return ["-shared", maker.save(1500, main, next=1490), maker.archive("runtime.a", members)]


def gcc_runtime(maker: Maker) -> list[str]:
    """Real code with DWARF: all of GCC's Fortran, OpenMP, C and maths libraries for gfx906."""
    found = sorted(Path("/usr/lib/gcc").glob("*/12/accel/amdgcn-amdhsa/gfx906/libgfortran.a"))
    if not found:
        raise Missing("gcc-12-offload-amdgcn")
    archives = [f"lib{name}.a" for name in ("gfortran", "gomp", "m", "c", "gcc")]
    for archive in archives:
        shutil.copyfile(found[0].with_name(archive), maker.folder / archive)

    def names(which: str) -> set[str]:
        command = ["nm", "--quiet", "-gj", which, *archives]
        return set(subprocess.check_output(command, cwd=maker.folder, text=True).split())

    # What a program or the host would supply.
    wanted = sorted(names("--undefined-only") - names("--defined-only"))
    text = ".amdhsa_code_object_version 4\n" + "".join(function(name, "", "") for name in wanted)
    rest = maker.save(0, maker.assemble(text, "-mcpu=gfx906 -mattr=-xnack"))
    return ["-shared", "-Bsymbolic", "-z", "muldefs", rest, "--whole-archive", *archives]


def many_kernels(maker: Maker) -> list[str]:
    """4,000 objects of one kernel each, with 200 labels and 24 arguments."""
    body = "".join(f"{maker.name(2)}_{i}:\n{BODY * 12}" for i in range(200))
    template = maker.assemble(kernel(f"{maker.name(20)}_Xself_000", body, 24))
    return ["-shared", *(maker.save(i, template) for i in range(maker.count(4000)))]


def templates_with_debug(maker: Maker) -> list[str]:
    """1,000 C++-like units: COMDAT functions, mostly shared strings, and dead code to collect."""
    text, calls, functions = "", "", []
    for i in range(90):
        is_shared = i < 60
        name = f"{maker.name(6)}_{i}" + ("" if is_shared else "_Xself_000")
        group = f'"axG", @progbits, {name}, comdat' if is_shared else '"ax", @progbits'
        text += f".section .text.{name}, {group}\n.Lf{i}:\n{function(name, BODY * (8 + i % 7))}"
        calls += address_of(name) if i % 3 else ""
        functions.append(f".Lf{i}")
    strings = [maker.name(8) + ("" if i % 8 else "_Xself_000") for i in range(1500)]
    text += kernel("entry_Xself_000", calls, 4) + debug_info(strings, functions)
    template = maker.assemble(text)
    return ["-shared", "--gc-sections", *(maker.save(i, template) for i in range(maker.count(1000)))]


def many_exports(maker: Maker) -> list[str]:
    """500,000 exported functions with long names, each of which loads another's from the GOT."""
    names = [f"{maker.name(7)}_Xself_000_{maker.name(7)}_{i}" for i in range(250)]
    text = ""
    for i, name in enumerate(names):
        callee = maker.dice.choice(names).replace("Xself", f"Xuse{i % 4}")
        text += function(name, address_of(callee, "gotpcrel32"), "")
    template, count = maker.assemble(text), maker.count(2000)
    uses = [{f"use{k}": maker.dice.randrange(count) for k in range(4)} for _ in range(count)]
    return ["-shared", *(maker.save(i, template, **uses[i]) for i in range(count))]


WORKLOADS: dict[str, Callable[[Maker], list[str]]] = {
    "one-kernel": one_kernel,
    "runtime-archive": runtime_archive,
    "gcc-runtime": gcc_runtime,
    "many-kernels": many_kernels,
    "templates-with-debug": templates_with_debug,
    "many-exports": many_exports,
}


def make(name: str, assembler: Path, root: Path, scale: float) -> Path:
    """Returns the workload's folder, in which link.args holds its arguments."""
    folder = root / f"{name}-{scale:g}"
    if not (folder / "link.args").exists():
        folder.mkdir(parents=True, exist_ok=True)
        arguments = WORKLOADS[name](Maker(assembler, folder, scale, random.Random(1)))
        (folder / "link.args").write_text("\n".join(arguments) + "\n")
    return folder


def write_script(path: Path, patterns: int) -> None:
    """A layout in which most sections are matched only by the last of many patterns."""
    dice = random.Random(2)
    rules = "".join(
        f"    *(.text.{'_'.join(dice.choices(WORDS, k=3))}_*)\n" for _ in range(patterns)
    )
    path.write_text(
        f"SECTIONS {{\n  . = SIZEOF_HEADERS;\n  .rodata : {{ *(.rodata*) }}\n"
        f"  .text ALIGN(4096) : {{\n{rules}    *(.text .text.*)\n  }}\n  . = ALIGN(4096);\n}}\n"
    )


def write_version_script(path: Path, linked: Path, names: int) -> None:
    """Keeps that many of a linked file's exports, and hides the rest."""
    listing = subprocess.run(["nm", "-Dpj", str(linked)], capture_output=True, text=True, check=True)
    kept = "".join(f"  {name};\n" for name in listing.stdout.split()[:names])
    path.write_text(f"{{\nglobal:\n{kept}local: *;\n}};\n")
