"""A child that answers as a test says: `puppet.py FOLDER`.

It adds each question to `questions`, and lays the object in `orders` over an empty answer. There, `text` is
printed in place of the answer, `times` over. `wait` names a file to wait for first. `fault` is to `die`, to
`hang`, or to answer on without reading, which is `deaf`.
"""

import itertools
import json
import sys
import time
from pathlib import Path


def answer(number, orders):
    return json.dumps(
        {"version": 1, "round": number, "record": "", "warn": [], "kill": [], "holds": {}} | orders
    )


def main(folder):
    for line in sys.stdin:
        with (folder / "questions").open("a") as questions:
            questions.write(line)
        number, orders = json.loads(line)["round"], json.loads((folder / "orders").read_text())
        if "wait" in orders:
            print("waiting", file=sys.stderr, flush=True)
            while not (folder / orders["wait"]).exists():
                time.sleep(0.05)
        match orders.get("fault"):
            case "die":
                return
            case "hang":
                time.sleep(300)
            case "deaf":
                for later in itertools.count(number):
                    print(answer(later, orders), flush=True)
        print(
            orders["text"] * orders.get("times", 1) if "text" in orders else answer(number, orders),
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
