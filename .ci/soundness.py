#!/usr/bin/env python3
"""Compares `tokenway check` with the verdicts in FOLDER/verdicts.json. TOKENWAY names the program."""
import json
import os
import subprocess
import sys
from pathlib import Path


def verdict(path):
    """The worst verdict among the file's processes, or else what went wrong."""
    command = [os.environ["TOKENWAY"], "--json", "check", path]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    answer = json.loads(done.stdout or "null")
    if done.returncode not in (0, 1) or not answer or not isinstance(answer, list):
        return f"exit {done.returncode}: {done.stdout.strip()} {done.stderr.strip()}"
    return max((checked["soundness"] for checked in answer), key=["sound", "unknown", "unsound"].index)


folder = Path(sys.argv[1])
expected = json.loads((folder / "verdicts.json").read_text())
faults = [f"{name}: expected {wanted}, found {found}"
          for name, wanted in expected.items() if (found := verdict(folder / name)) != wanted]
print(*faults, f"{len(expected) - len(faults)} of {len(expected)} verdicts agree", sep="\n")
sys.exit(bool(faults))
