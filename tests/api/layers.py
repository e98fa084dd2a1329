"""Checks that a folder includes only from the folders before it."""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
ORDER = """amdgpu-ld relocs system base target decode container as script model explain input
symbols sections amdgpu synthetic scan layout output driver lto cli inspect""".split()


def may_include(user: str, used: str) -> bool:
    # The assembler stays out of the library.
    if used == "as":
        return user == "as"
    return used in ORDER and user in ORDER and ORDER.index(used) <= ORDER.index(user)


def main() -> int:
    includes = [
        (path, used)
        for pattern in ("include/*/*.h", "relocs/*.[ch]", "ld/*/*.[ch]")
        for path in sorted(ROOT.glob(pattern))
        for used in re.findall(r'^#include "([^"]*?)/', path.read_text(), re.MULTILINE)
    ]
    wrong = [(path, used) for path, used in includes if not may_include(path.parent.name, used)]
    for path, used in wrong:
        print(f"{path.relative_to(ROOT)} may not include from {used}/")
    print(f"{len(includes) - len(wrong)} of {len(includes)} includes go the right way")
    return 1 if wrong or not includes else 0


if __name__ == "__main__":
    sys.exit(main())
