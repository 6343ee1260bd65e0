"""Writes to a file the libraries that are required by the distributions whose names begin with a prefix.

uv's `--resolution lowest-direct` lowers only what it is asked for by name, not what a wheel requires.
"""

import sys
from importlib.metadata import distributions
from pathlib import Path


def main(prefix, path):
    required = set()
    for distribution in distributions():
        if distribution.name.startswith(prefix):
            required.update(distribution.requires or [])
    libraries = [line for line in required if not line.startswith("giveway") and "extra ==" not in line]
    Path(path).write_text("\n".join(sorted(libraries)))


if __name__ == "__main__":
    main(*sys.argv[1:])
