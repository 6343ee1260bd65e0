import subprocess
import sys


def test_the_core_imports_only_attrs_and_pluggy_and_nothing_slow_of_the_standard_library():
    script = "import sys; before = set(sys.modules); import giveway; print(*set(sys.modules) - before)"
    modules = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    packages = {module.partition(".")[0] for module in modules}
    assert "giveway" in packages
    assert packages - sys.stdlib_module_names <= {"giveway", "attr", "attrs", "pluggy"}
    assert not modules & {
        "importlib.metadata",
        "asyncio",
        "email",
        "logging",
        "multiprocessing",
        "ssl",
        "xml",
    }
