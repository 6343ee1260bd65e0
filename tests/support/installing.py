"""Plugins that look installed."""


def install_plugin(folder, name, source):
    """Make `folder` hold a distribution whose entry point `name` is the class Plugin of `source`."""
    info = folder / f"{name}_dist-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}-dist\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[giveway]\n{name} = {name}_module:Plugin\n")
    (folder / f"{name}_module.py").write_text(source)
