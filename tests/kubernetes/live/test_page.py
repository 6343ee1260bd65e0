import shutil

from control_plane import until

from manual_support import ROOT, run_page


def test_the_commands_of_the_manuals_page_run(world, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "deploy", tmp_path / "deploy")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("KUBECONFIG", str(world.plane.admin_config))
    monkeypatch.setenv("KUBECACHEDIR", str(tmp_path / "cache"))
    world.node()
    world.submit("team-a", "gated")
    run_page(ROOT / "docs" / "kubernetes.md")
    until(lambda: world.running("team-a") == {"gated"})
