"""Replay an SWF trace in AccaSim 1.1.3 with FIFO and first fit, and print its CPU seconds. Needs Python 3.9.

python3.9 accasim_fifo.py TRACE NODES CORES
"""

import json
import sys
import tempfile
import time
from pathlib import Path

from accasim.base.allocator_class import FirstFit
from accasim.base.scheduler_class import FirstInFirstOut
from accasim.base.simulator_class import Simulator

trace, nodes, cores = sys.argv[1], int(sys.argv[2]), int(sys.argv[3])
system = {
    "groups": {"node": {"core": cores, "mem": 10**12}},
    "resources": {"node": nodes},
    "equivalence": {"processor": {"core": 1}},
}
with tempfile.TemporaryDirectory() as folder:
    (config := Path(folder, "system.json")).write_text(json.dumps(system))
    started = time.process_time()
    simulator = Simulator(
        trace, str(config), FirstInFirstOut(FirstFit()), RESULTS_FOLDER_PATH=folder, show_statistics=False
    )
    simulator.start_simulation()
    print(json.dumps({"jobs": simulator.dispatched_jobs, "seconds": time.process_time() - started}))
