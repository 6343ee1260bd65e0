"""Plugins that look installed."""


def install_plugin(folder, name, source):
    """Make `folder` hold a distribution whose entry point `name` is the class Plugin of `source`."""
    module = name.replace("-", "_")
    info = folder / f"{module}_dist-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}-dist\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[giveway]\n{name} = {module}_module:Plugin\n")
    (folder / f"{module}_module.py").write_text(source)
