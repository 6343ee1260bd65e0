"""Fails unless 95% of the branches of the core, and of each plugin, were taken.

coverage's own `fail_under` mixes lines in, and lets one part make up for another.
"""

import json
import sys
from collections import Counter, defaultdict
from pathlib import Path

LEAST = 0.95


def main(report):
    parts = defaultdict(Counter)
    for name, file in json.loads(Path(report).read_bytes())["files"].items():
        package = next(part for part in reversed(Path(name).parts) if part.startswith("giveway"))
        parts[package].update(taken=file["summary"]["covered_branches"], all=file["summary"]["num_branches"])
    shares = {package: branches["taken"] / branches["all"] for package, branches in sorted(parts.items())}
    for package, share in shares.items():
        print(f"{package}: {share:.1%} of {parts[package]['all']} branches")
    return min(shares.values()) < LEAST


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
