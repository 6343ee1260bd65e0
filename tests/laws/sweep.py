"""Hold every pairing of an entitlement and a selector to the laws, on many seeded clusters.

python tests/laws/sweep.py --rounds 20000 --loops 2000
python tests/laws/sweep.py --rounds 1000 --add decay topology backfill
python tests/laws/sweep.py --show 17 --pairing capacity+leastloss
"""

import argparse
import sys
from collections import Counter, defaultdict
from fnmatch import fnmatch

from laws_clusters import world_of
from laws_host import ADDITIONS, PAIRINGS, closed_loop, one_round, plugins_of
from laws_show import show_loop, show_round

LAWS = range(1, 9)
# The seeds on which one round is known to break a law under some pairings, and that law.
KNOWN = {13949: 6, 15439: 6, 16380: 4, 17405: 6, 19325: 7}


class Tally:
    """Counts of clusters for each pairing, and the cases of each kind of violation."""

    def __init__(self):
        self.counts = defaultdict(Counter)
        self.cases = defaultdict(list)

    def add(self, pairing, seed, violations):
        self.counts[pairing].update({f"law {violation.law}" for violation in violations})
        for kind in {(law, what.partition(":")[0]) for law, what in violations}:
            self.cases[kind].append(f"{seed} {pairing}")

    def print(self, title, columns):
        print(f"\n{title}\n{'':42}" + "".join(f"{column:>9}" for column in columns))
        for pairing, counts in [*self.counts.items(), ("all", sum(self.counts.values(), Counter()))]:
            print(f"{pairing:42}" + "".join(f"{counts[column]:9}" for column in columns))
        for (law, what), cases in sorted(self.cases.items()):
            print(f"law {law}, {what}: {len(cases)}, such as {'; '.join(cases[:: len(cases) // 3 + 1])}")


def sweep_rounds(seeds, pairings, exercise):
    broken, exercised, is_new = Tally(), Tally(), False
    for number, seed in enumerate(seeds):
        world = world_of(seed)
        for pairing, plugins in pairings.items():
            judged = one_round(world, plugins)
            broken.add(pairing, seed, judged.violations)
            is_new |= any(violation.law != KNOWN.get(seed) for violation in judged.violations)
            broken.counts[pairing]["preempt"] += bool(judged.decision.victims)
            if number < exercise:
                exercised.counts[pairing].update(f"law {law}" for law in judged.judge.exercised())
    columns = [f"law {law}" for law in LAWS[:-1]]
    exercised.print(f"Clusters on which a law makes a difference, of {len(seeds[:exercise])}", columns)
    broken.print(f"Clusters on which one round breaks a law, of {len(seeds)}", [*columns, "preempt"])
    return is_new


def sweep_loops(seeds, pairings):
    broken, endless = Tally(), []
    for seed in seeds:
        world = world_of(seed)
        for pairing, plugins in pairings.items():
            loop = closed_loop(world, plugins)
            broken.add(pairing, seed, loop.violations)
            counts = broken.counts[pairing]
            counts["kill"] += bool(loop.kills)
            counts["back off"] += loop.backed_off
            # A loop that never waited would be the same without the back-off.
            if loop.backed_off and closed_loop(world, plugins, judging=False, backoff=0).endless:
                counts["need it"] += 1
                endless.append(f"{seed} {pairing}")
    columns = [*(f"law {law}" for law in LAWS), "kill", "back off", "need it"]
    broken.print(f"Clusters on which a closed loop breaks a law, of {len(seeds)}", columns)
    if endless:
        print(f"endless without the back-off: {len(endless)}, such as {'; '.join(endless[:8])}")
    return bool(broken.cases)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rounds", type=int, default=0, help="how many clusters get one round")
    parser.add_argument("--loops", type=int, default=0, help="how many clusters get a closed loop")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--exercise", type=int, default=500, help="on how many to count which laws matter")
    parser.add_argument("--pairing", nargs="+", default=["*"], help="names, or patterns such as 'fair*'")
    parser.add_argument("--add", nargs="+", choices=ADDITIONS, default=[], help="plugins to list as well")
    parser.add_argument("--show", type=int, metavar="SEED", help="print one cluster and its round")
    parser.add_argument("--show-loop", type=int, metavar="SEED", help="print one cluster and its loop")
    args = parser.parse_args()
    names = [name for name in PAIRINGS if any(fnmatch(name, pattern) for pattern in args.pairing)]
    pairings = {name: plugins_of(name, args.add) for name in names}
    if not pairings:
        parser.error(f"the pairings are {', '.join(PAIRINGS)}")
    if not args.rounds and not args.loops and args.show is None and args.show_loop is None:
        parser.error("give --rounds, --loops, --show or --show-loop")

    for pairing, plugins in pairings.items():
        if args.show is not None:
            print(pairing, show_round(one_round(world_of(args.show), plugins)))
        if args.show_loop is not None:
            print(pairing, show_loop(closed_loop(world_of(args.show_loop), plugins)))
    failed = False
    if args.rounds:
        failed |= sweep_rounds(range(args.first, args.first + args.rounds), pairings, args.exercise)
    if args.loops:
        failed |= sweep_loops(range(args.first, args.first + args.loops), pairings)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
