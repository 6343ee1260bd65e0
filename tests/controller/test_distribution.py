"""The controller's distribution stands on the core alone."""

import subprocess
import sys


def test_it_imports_no_host_and_no_plugin():
    code = "import sys, giveway_controller; print(*{name.partition('.')[0] for name in sys.modules})"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert {name for name in loaded.split() if name.startswith("giveway_")} == {"giveway_controller"}
