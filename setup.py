"""The requirements of `giveway`, which depend on where it is built. All else is in setup.cfg."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import setup

ROOT = Path(__file__).resolve().parent
LIBRARIES = ["attrs>=23.2", "click>=8.2", "jinja2>=3.1", "rich>=13.7", "tomli-w>=1.0"]
SIBLINGS = {
    "giveway-core": "core",
    "giveway-capacity": "plugins/capacity",
    "giveway-fifo": "plugins/fifo",
    "giveway-fair": "plugins/fair",
    "giveway-leastloss": "plugins/leastloss",
    "giveway-guards": "plugins/guards",
    "giveway-decay": "plugins/decay",
    "giveway-topology": "plugins/topology",
    "giveway-backfill": "plugins/backfill",
    "giveway-simulator": "hosts/simulator",
    "giveway-controller": "hosts/controller",
    "giveway-yarn": "hosts/yarn",
    "giveway-job": "job",
}


def requirement(name: str, folder: Path) -> str:
    """A checkout installs the sibling from its folder; an sdist has none, and asks for its own version."""
    if (folder / "setup.cfg").is_file():
        return f"{name} @ {folder.as_uri()}"
    config = ConfigParser()
    config.read(ROOT / "setup.cfg", encoding="utf-8")
    return f"{name}=={config['metadata']['version']}"


setup(
    install_requires=LIBRARIES + [requirement(name, ROOT / folder) for name, folder in SIBLINGS.items()],
    extras_require={
        "dask": ["distributed>=2024.8"],
        "kerberos": ["requests-gssapi>=1.3"],
        "kubernetes": [requirement("giveway-kubernetes", ROOT / "hosts/kubernetes")],
        "slurm": [requirement("giveway-slurm", ROOT / "hosts/slurm")],
        "yarn": [requirement("giveway-yarn[live]", ROOT / "hosts/yarn")],
    },
)
