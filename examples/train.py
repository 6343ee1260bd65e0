"""Fits a line by gradient descent, and loses no step when it has to give way.

Run it as `python train.py CHECKPOINT STEPS`. It prints each step, and goes on from the checkpoint if
there is one.
"""

import json
import os
import random
import sys
import time
from pathlib import Path

from giveway_job import Job

SAVE_EVERY = 1000
BATCH = 2000

Model = dict[str, float]


def train_one_step(model: Model) -> None:
    # Each step seeds its own batch, so a run that resumes sees the same data.
    data = random.Random(model["step"])
    batch = [(x := data.uniform(-1, 1), 3 * x + 2 + data.gauss(0, 0.1)) for _ in range(BATCH)]
    errors = [(x, model["slope"] * x + model["bias"] - y) for x, y in batch]
    model["slope"] -= 0.05 * sum(x * error for x, error in errors) / BATCH
    model["bias"] -= 0.05 * sum(error for _, error in errors) / BATCH
    model["step"] += 1


def save(model: Model, checkpoint: Path) -> None:
    """Replace the checkpoint whole, so that a kill in the middle leaves the last one."""
    draft = checkpoint.with_name(checkpoint.name + ".draft")
    with draft.open("w") as file:
        json.dump(model, file)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(checkpoint)


def main(checkpoint: Path, steps: int) -> None:
    job = Job()
    model = json.loads(checkpoint.read_text()) if checkpoint.exists() else {"step": 0, "slope": 0, "bias": 0}
    while model["step"] < steps:
        train_one_step(model)
        print("step", model["step"], flush=True)
        warned = job.warned()
        if warned or model["step"] % SAVE_EVERY == 0:
            save(model, checkpoint)
            job.saved()
        # Wait to be stopped. If the warning is withdrawn instead, the training goes on.
        while warned and job.warned():
            job.ready()
            time.sleep(1)
    save(model, checkpoint)
    print(f"y = {model['slope']:.2f} x + {model['bias']:.2f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
