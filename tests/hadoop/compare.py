"""Compare giveway with Hadoop's Capacity Scheduler on generated cases, one for each seed.

tox -e hadoop-compare -- --cases 20000 --first 0
tox -e hadoop-compare -- --cases 1 --first 17 --keep cases.jsonl
"""

import argparse
import json
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path
from typing import NamedTuple

from generated.draft import DOMINANT
from generated.families import RESERVED, case_of
from generated.variants import original_name, variant_of
from giveway import Engine, Resource, Snapshot
from giveway_yarn import read_conf
from hadoop_support import ask, running
from recorded_support import write_files

VERDICTS = ["same", "chance", "D2", "D3", "D6", "D8", "different"]
VARIANTS = 32
ORDERS = 10  # for each variant


class Outcome(NamedTuple):
    shares: dict  # by queue and partition
    kill_times: dict  # by container


def giveways_outcome(case, folder):
    write_files(case, folder)
    snapshot = Snapshot.from_plain(case["state"])
    decision = Engine.from_plain(read_conf(folder).policy).decide(snapshot.cluster, snapshot.now)
    return Outcome(
        {(share.queue, share.partition): share.due for share in decision.shares},
        {victim.container.id: victim.kill_at for victim in decision.victims},
    )


def hadoops_answers(judge, case):
    """Return each answer that Hadoop gives for a case. There is none if its round throws, which is D6."""
    answer = ask(judge, case)
    if "ConcurrentModificationException" in answer.get("error", ""):
        return []
    if "error" in answer:
        sys.exit(f"Hadoop refuses {case['name']}: {answer['error']}")
    return [answer, *answer.get("outcomes", [])]


def outcome_of(answer):
    return Outcome(
        {
            (original_name(row["queue"]), original_name(row["partition"])): Resource(row["due"])
            for row in answer["shares"]
        },
        {row["container"]: row["kill_at"] for row in answer["victims"]},
    )


def attempts(judge, case, *, try_d2):
    """Yield verdicts with Hadoop's answers: as it is, and then without each defect that may have acted."""
    answers = hadoops_answers(judge, case)
    yield "chance", answers
    corrected = []
    if try_d2 or not answers or any("overcommitted" in answer for answer in answers):
        corrected.append("D2")
        yield "D2", hadoops_answers(judge, case | {"corrected": corrected})
    if case["site"].get(RESERVED) == "true":
        yield "D3", hadoops_answers(judge, case | {"corrected": [*corrected, "D3"]})


def without_vcores(case):
    """Return a case whose containers have only memory. Unless vcores are shared, that matters only to D8."""
    containers = [each | {"size": {"memory": each["size"]["memory"]}} for each in case["state"]["containers"]]
    return case | {"state": case["state"] | {"containers": containers}}


def verdict_on(case, ours, judge):
    """Say what it takes for Hadoop to give exactly our outcome: nothing, another order, or a correction."""
    if ours in map(outcome_of, hadoops_answers(judge, case)):
        return "same"
    always_throws = True
    for number in range(VARIANTS):
        variant = variant_of(case, number) if number else case
        # D2 can act without overcommitting. That is tried late, or it would get the credit for mere chance.
        for verdict, answers in attempts(judge, variant | {"orders": ORDERS}, try_d2=number >= VARIANTS // 2):
            if ours in map(outcome_of, answers):
                return verdict
        always_throws &= not answers
    if DOMINANT not in case["capacity"].values() and "fair" in case["capacity"].values():
        answers = hadoops_answers(judge, without_vcores(case) | {"orders": ORDERS})
        if ours in map(outcome_of, answers):
            return "D8"
    return "D6" if always_throws else "different"


def print_table(counts):
    print(f"{'':16}" + "".join(f"{column:>10}" for column in ["cases", *VERDICTS]))
    for family, count in [*sorted(counts.items()), ("all", sum(counts.values(), Counter()))]:
        print(f"{family:16}{count.total():10}" + "".join(f"{count[verdict]:10}" for verdict in VERDICTS))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", type=int, default=1000, help="how many seeds to try")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument(
        "--keep", type=Path, help="write the cases that differ to this file, one on each line"
    )
    options = parser.parse_args()

    counts, different = defaultdict(Counter), []
    with running("capacity") as judge, tempfile.TemporaryDirectory() as folder:
        for seed in range(options.first, options.first + options.cases):
            case = case_of(seed)
            verdict = verdict_on(case, giveways_outcome(case, Path(folder)), judge)
            counts[case["name"].partition("-")[0]][verdict] += 1
            if verdict == "different":
                print(case["name"], "differs", flush=True)
                different.append(case)
    print_table(counts)
    if options.keep:
        options.keep.write_text("".join(json.dumps(case) + "\n" for case in different))
    return 1 if different else 0


if __name__ == "__main__":
    sys.exit(main())
