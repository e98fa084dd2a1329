"""Tells a build where the files of this installation are."""

import argparse

from . import __version__, prefix

parser = argparse.ArgumentParser(prog="python -m amdgpu_ld", description=__doc__)
choice = parser.add_mutually_exclusive_group(required=True)
choice.add_argument(
    "--prefix",
    action="store_true",
    help="print the installed tree, which passes for a toolkit with bin/ld.lld and llvm/bin/ld.lld",
)
choice.add_argument("--version", action="version", version=f"amdgpu-ld {__version__}")
parser.parse_args()
print(prefix())
