#!/usr/bin/env python3
"""Prints the id of each message in the linker's source, and whether it can be a warning."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "ld"
# An id is the first literal, or choice of two, in a call that makes a message.
CALL = re.compile(
    r"\b(diag_(?:error|fail|warn|text)|source_(?:error|fail)|courier_send|link_report|write_now"
    r'|refuse)\b[^";]*("[a-z0-9-]+"(?:\s*:\s*"[a-z0-9-]+")?),'
)

ids: dict[str, bool] = {}
for path in SOURCE.rglob("*.c"):
    if path.parent.name != "as":
        for call in CALL.finditer(path.read_text()):
            for name in re.findall(r"[a-z0-9-]+", call[2]):
                ids[name] = ids.get(name, False) or "diag_warn" in call[0]
for name, warns in sorted(ids.items()):
    print(name + " (warning)" * warns)
