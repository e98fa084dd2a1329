#!/usr/bin/env python3
"""Prints the id of each message in the linker's source, and whether it can be a warning."""

import re
from pathlib import Path

SOURCE = Path(__file__).resolve().parents[2] / "ld"
# An id is the first literal among the arguments of a function that makes a message.
CALL = re.compile(
    r"\b(diag_(?:error|fail|warn|text)|source_(?:error|fail)|courier_send|link_report|write_now"
    r'|refuse)\b[^";]*"([a-z]+(?:-[a-z0-9]+)*)",'
)

ids: dict[str, bool] = {}
for path in SOURCE.rglob("*.c"):
    if path.parent.name != "as":
        for call in CALL.finditer(path.read_text()):
            ids[call[2]] = ids.get(call[2], False) or "diag_warn" in call[0]
for name, warns in sorted(ids.items()):
    print(name + " (warning)" * warns)
