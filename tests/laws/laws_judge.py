"""A brute-force checker of laws 1 to 7. It shares no code with giveway, and tries every set of victims.

A decision does not say in which order it was made. So it is lawful if it can be split into some sequence
of picks, each of which is lawful once the earlier ones have been made.
"""

from collections import Counter
from dataclasses import dataclass, replace
from itertools import combinations, product
from typing import NamedTuple

from laws_model import DIMENSIONS, App, Place, Violation

# The laws that are tested pick by pick. The first that no sequence of picks can meet gets the blame.
PICK_LAWS = (5, 1, 2, 7, 6)
FAULTS = {
    5: "in every order some pick has too few victims or too many",
    1: "the request is not owed",
    2: "a victim may not lose",
    7: "a victim in the claimant's own leaf may not lose",
    6: "less important or cheaper victims would do",
}


class Stage(NamedTuple):
    """How far a round has come: the containers that are to die, and the places that are granted."""

    gone: frozenset = frozenset()
    granted: tuple = ()

    def after(self, dead, places):
        return Stage(self.gone | dead, (*self.granted, *places))


class Ground(NamedTuple):
    """One ground for preempting: what queues are due and keep, and whether the claimant's leaf may lose."""

    entitled: dict
    kept: dict
    within_leaf: bool


class View(NamedTuple):
    """The idle room that decides what is scarce, and the room that may be used."""

    idle: dict
    usable: dict


@dataclass
class Claim:
    """Places that an app wants together, at one stage of a round."""

    app: App
    places: tuple
    stage: Stage
    ground: Ground
    view: View


def lies_in(holder, item):
    """Say whether a container or a place is on a node, or below a queue."""
    return item.node == holder or holder in item.request.app.queues


def amount(items, holder, dimension):
    total = 0
    for item in items:
        if lies_in(holder, item):
            total += item.request.size.get(dimension, 0)
    return total


def subsets(items):
    """Return the subsets that are not empty, each once, even if some items are equal."""
    sizes = range(1, len(items) + 1)
    return list(dict.fromkeys(chosen for size in sizes for chosen in combinations(items, size)))


def without(items, removed):
    return list((Counter(items) - Counter(removed)).elements())


class Judge:
    """Judges first decisions, with no earlier warnings, on one cluster under one policy."""

    def __init__(self, world, rules):
        self.world = world
        self.rules = rules
        self.grounds = self._grounds()
        # A limit holds room just as a node does, so both are holders.
        self.bounds = {(node, d): size.get(d, 0) for node, size in world.nodes.items() for d in DIMENSIONS}
        for queue, limit in rules.limits.items():
            self.bounds |= {(queue, d): most for d, most in limit.items() if most < world.total(d)}
        self.idle = {key: most - amount(world.containers, *key) for key, most in self.bounds.items()}

    def _grounds(self):
        rules = self.rules
        tables = [] if rules.fair else [rules.guarantees]
        if rules.shares is not None:
            tables.append(
                {
                    queue: {d: max(rules.shares[queue].get(d, 0), guarantee.get(d, 0)) for d in DIMENSIONS}
                    for queue, guarantee in rules.guarantees.items()
                }
            )
        grounds = [Ground(table, table, within_leaf=False) for table in tables]
        if len(tables) == 2:
            # Under `balance`, a guarantee is served first by those who are above their ideal share.
            grounds.append(Ground(*tables, within_leaf=False))
        if rules.intra_queue or rules.fair:
            grounds += [Ground(table, table, within_leaf=True) for table in tables]
        return grounds

    # Room

    def alive(self, gone):
        return [container for container in self.world.containers if container not in gone]

    def used(self, queue, dimension, stage):
        return amount([*self.alive(stage.gone), *stage.granted], queue, dimension)

    def room(self, stage):
        room = dict(self.idle)
        for items, sign in (stage.gone, 1), (stage.granted, -1):
            for item in items:
                for holder, d in product((item.node, *item.request.app.queues), item.request.size):
                    if (holder, d) in room:
                        room[holder, d] += sign * item.request.size[d]
        return room

    def views(self, stage):
        """Return the ways to see the room. What earlier picks freed beyond their need may count, or not."""
        if not stage.gone and not stage.granted:
            return [View(self.idle, self.idle)]
        room = self.room(stage)
        before_any_victim = self.room(Stage(granted=stage.granted))
        no_surplus = {key: min(room[key], idle) for key, idle in self.idle.items()}
        return [View(room, room), View(before_any_victim, room), View(no_surplus, no_surplus)]

    def lacking(self, places, room):
        """Return how much the places lack, for each holder and dimension that has too little."""
        needs = {}
        for request, node in places:
            for holder, d in product((node, *request.app.queues), request.size):
                needs[holder, d] = needs.get((holder, d), 0) + request.size[d]
        return {key: need - room[key] for key, need in needs.items() if key in room and need > room[key]}

    def frees(self, dead, lacking):
        return all(amount(dead, *key) >= lack for key, lack in lacking.items())

    # Law 3: all that dies counts

    def members(self, app, gone):
        return [container for container in self.alive(gone) if container.app is app]

    def dies_with(self, container, gone):
        members = self.members(container.app, gone)
        if container.request.master or len(members) <= container.app.gang:
            return frozenset(members)
        return frozenset([container])

    def units(self, dead, gone):
        """Split the dead into victims. A whole gang, or a master with its app, is one victim."""
        units = []
        for app in dict.fromkeys(container.app for container in dead):
            own = frozenset(container for container in dead if container.app is app)
            gang_ends = app.gang and not self.members(app, gone | dead)
            if gang_ends or any(container.request.master for container in own):
                units.append(own)
            else:
                units += [frozenset([container]) for container in own]
        return units

    def is_guarded(self, container):
        if container.protected or container.app.protected:
            return True
        written = [self.world.queues.get(queue, {}).get("preemptable") for queue in container.app.queues]
        return next((value for value in written if value is not None), True) is False

    # Law 1: who is owed

    def is_owed(self, claim, scarce, dead):
        leaf = claim.app.leaf
        guarantee = claim.ground.entitled[leaf]
        counted = {d for _, d in scarce if d in guarantee}
        if not counted:
            counted = {d for place in claim.places for d in place.request.size if d in guarantee}
        granted = claim.stage.after(dead, claim.places)
        return bool(counted) and all(self.used(leaf, d, granted) <= guarantee[d] for d in counted)

    # Law 2: who may lose

    def may_lose(self, container, claim, scarce, stage):
        entitled, size = claim.ground.entitled, container.request.size
        stage = Stage(stage.gone)  # a queue does not lose on account of room that it has only been promised
        if self.rules.fair and self.is_within_minimum(container.app.leaf, claim.app.leaf, stage):
            return False
        helps = {d for holder, d in scarce if d in size and lies_in(holder, container)}
        # Where a limit leaves too little, only the containers below it help.
        helps -= {
            d for holder, d in scarce if holder not in self.world.nodes and not lies_in(holder, container)
        }
        named = {*entitled[container.app.leaf], *entitled[claim.app.leaf]}
        counted = helps & named
        if helps and not counted:
            counted = named & set(size)
        below_shared = [queue for queue in container.app.queues if queue not in claim.app.queues]
        return any(
            all(self.used(queue, d, stage) > claim.ground.kept[queue].get(d, 0) for queue in below_shared)
            for d in counted
        )

    def is_within_minimum(self, leaf, claimant_leaf, stage):
        """Say whether a written minimum share covers a leaf. What only the claimant's names is 0 in it."""
        minimum = self.rules.guarantees[leaf]
        named = {*minimum, *self.rules.guarantees[claimant_leaf]}
        return any(minimum.values()) and all(self.used(leaf, d, stage) <= minimum.get(d, 0) for d in named)

    # Law 7: priority within a leaf

    def may_lose_within_leaf(self, container, claim, stage):
        app = container.app
        if not claim.ground.within_leaf or app is claim.app:
            return False
        if not self.rules.fair:
            return app.priority < claim.app.priority and not container.request.master
        dying = self.dies_with(container, stage.gone)
        left = [each for each in [*self.alive(stage.gone | dying), *stage.granted] if each.request.app is app]
        apps = sum(other.leaf == app.leaf for other in self.world.apps())
        share = self.rules.shares[app.leaf]
        keeps_share = any(amount(left, app.leaf, d) * apps >= share[d] for d in share if share[d])
        return app.priority <= claim.app.priority and keeps_share

    # Laws 1, 2, 3, 5 and 7 together

    def lawful_sets(self, claim, candidates=None, laws=PICK_LAWS):
        """Return each set of containers that may die for a claim, makes room, and has no needless victim."""
        scarce = self.lacking(claim.places, claim.view.idle)
        lacking = self.lacking(claim.places, claim.view.usable)
        if candidates is None:
            candidates = self.alive(claim.stage.gone)
        useful = [each for each in candidates if any(lies_in(holder, each) for holder, _ in scarce)]

        found, seen, unfinished = [], set(), [frozenset()]
        while unfinished:
            dead = unfinished.pop()
            if self.frees(dead, lacking):
                found.append(dead)
                continue
            stage = claim.stage.after(dead, ())
            for container in useful:
                if container in stage.gone:
                    continue
                more = dead | self.dies_with(container, stage.gone)
                if more not in seen and self.may_go(container, claim, scarce, stage, laws):
                    seen.add(more)
                    unfinished.append(more)

        found = [dead for dead in found if not self.has_needless(dead, claim.stage.gone, lacking)]
        if 1 not in laws:
            return found
        return [
            dead for dead in found if not self.borrowers(dead, claim) or self.is_owed(claim, scarce, dead)
        ]

    def may_go(self, container, claim, scarce, stage, laws):
        if any(map(self.is_guarded, self.dies_with(container, stage.gone))):
            return False
        if container.app.leaf == claim.app.leaf:
            return 7 not in laws or self.may_lose_within_leaf(container, claim, stage)
        return 2 not in laws or self.may_lose(container, claim, scarce, stage)

    def borrowers(self, dead, claim):
        return {container for container in dead if container.app.leaf != claim.app.leaf}

    def has_needless(self, dead, gone, lacking):
        return any(self.frees(dead - unit, lacking) for unit in self.units(dead, gone))

    # Law 6: the less important go first

    def is_unsure(self, ground):
        """Say whether a ground only allows. `fair` promises nothing about when it takes within a leaf."""
        return self.rules.fair and ground.within_leaf

    def is_best(self, claim, dead):
        if not dead:
            return True
        if self.is_unsure(claim.ground):
            return self.borrowers(dead, claim) != dead
        options = self.options(claim)
        if self.is_outranked(claim, dead, options):
            return False
        asked = [request for request in self.world.asked() if request.app is claim.app]
        if not self.rules.least_loss or len(asked) > 1:
            return True
        return all(
            self.is_outranked(other_claim, other, options)
            for other_claim, other in options
            if self.loss(other) < self.loss(dead) - 1e-9
        )

    def options(self, claim):
        """Return every lawful set for the claim's requests on any nodes, each with its own claim."""
        requests = [place.request for place in claim.places]
        moved = [replace(claim, places=places) for places in self.placings(requests)]
        options = [(each, dead) for each in moved for dead in self.lawful_sets(each)]
        return [
            (each, dead)
            for each, dead in options
            if not self.borrowers(dead, each)
            or self.is_owed(self.before_own_losses(each), self.lacking(each.places, each.view.idle), dead)
        ]

    def before_own_losses(self, claim):
        """Return a claim without its leaf's losses, which make it owed more only in the next round."""
        others = frozenset(each for each in claim.stage.gone if each.app.leaf != claim.app.leaf)
        return replace(claim, stage=claim.stage._replace(gone=others))

    def is_outranked(self, claim, dead, options):
        """Say whether containers of lower priority would do in place of one of the victims."""
        units = self.units(dead, claim.stage.gone)
        for (other_claim, other), victim in product(options, units):
            kept = []
            if Counter(other_claim.places) == Counter(claim.places):
                kept = [unit for unit in units if unit != victim]
            swapped_in = [unit for unit in self.units(other, claim.stage.gone) if unit not in kept]
            if swapped_in and all(self.is_less_important(unit, victim) for unit in swapped_in):
                return True
        return False

    def is_less_important(self, unit, other):
        one_leaf = len({container.app.leaf for container in unit | other}) == 1
        return (one_leaf or self.rules.cluster_priorities) and self.priority(unit) < self.priority(other)

    def priority(self, unit):
        return max((container.app.priority, container.request.priority) for container in unit)

    def loss(self, dead):
        total = 0
        for container in dead:
            share = max(size / self.world.total(d) for d, size in container.request.size.items())
            saved = container.started if container.checkpointed is None else container.checkpointed
            total += share * (self.world.now + self.rules.grace - saved + container.app.restart)
        return total

    # Law 4: progress

    def placings(self, requests):
        """Return the ways to put requests on nodes that are large enough when empty."""
        choices = [[Place(each, node) for node in each.nodes or self.world.nodes] for each in requests]
        distinct = {frozenset(Counter(places).items()): places for places in product(*choices)}
        return [places for places in distinct.values() if not self.lacking(places, self.bounds)]

    def fewest(self, app, stage):
        """Return how many containers an app must be granted together."""
        granted = sum(place.request.app is app for place in stage.granted)
        return max(1, app.gang - len(self.members(app, stage.gone)) - granted)

    def wishes(self, stage):
        """Yield each app that still asks, with each smallest group of places that would serve it."""
        asked = without(self.world.asked(), [place.request for place in stage.granted])
        for app in dict.fromkeys(request.app for request in asked):
            if any(
                container.app is app and (app.gang or container.request.master) for container in stage.gone
            ):
                continue
            own = [request for request in asked if request.app is app]
            for requests in dict.fromkeys(combinations(own, self.fewest(app, stage))):
                for places in self.placings(requests):
                    yield app, places

    def with_free_grants(self, stage, skipped=None):
        """Return a stage, and those in which apps have also got idle room. No decision lists such grants."""
        stages = {frozenset(Counter(stage.granted).items()): stage}
        unfinished = [stage]
        while unfinished:
            current = unfinished.pop()
            room = self.room(current)
            for app, places in self.wishes(current):
                later = current.after(frozenset(), places)
                key = frozenset(Counter(later.granted).items())
                if app is not skipped and key not in stages and not self.lacking(places, room):
                    stages[key] = later
                    unfinished.append(later)
        return list(stages.values())

    def unserved(self, stage):
        """Return a claim that needs victims and has a lawful set in every view, with that set, or None."""
        wishes, views, room = list(self.wishes(stage)), self.views(stage), self.room(stage)
        fitting = {
            place.request for _, places in wishes if not self.lacking(places, room) for place in places
        }
        for (app, places), ground in product(wishes, self.grounds):
            if self.is_unsure(ground) or places[0].request in fitting:
                continue
            claims = [Claim(app, places, stage, ground, view) for view in views]
            if any(each.app.leaf == app.leaf for each in stage.gone):
                claims += map(self.before_own_losses, list(claims))
            if all(self.lawful_sets(claim, self.alive(stage.gone)) for claim in claims):
                return claims[0], min(self.lawful_sets(claims[0]), key=names)
        return None

    def check_progress(self, outcome):
        final = self.stage_of(outcome.victims, outcome.places)
        if not all(map(self.unserved, self.with_free_grants(final))):
            return None
        claim, dead = self.unserved(final)
        nodes = " ".join(place.node for place in claim.places)
        law = 4 if self.borrowers(dead, claim) == dead else 7
        return Violation(law, f"no progress: {claim.app.id} could have {nodes} from {names(dead)}")

    # The whole decision

    def stage_of(self, victims, places):
        headless = {container.app for container in victims if container.request.master}
        followers = [container for container in self.world.containers if container.app in headless]
        return Stage(frozenset([*victims, *followers]), tuple(places))

    def check_deaths(self, outcome):
        gone = self.stage_of(outcome.victims, ()).gone
        guarded = [container for container in gone if self.is_guarded(container)]
        if guarded:
            return Violation(3, f"a guarded container dies: {names(guarded)}")
        for container in outcome.victims:
            if 0 < len(self.members(container.app, gone)) < container.app.gang:
                return Violation(3, f"a gang is left below its minimum: {container.app.id}")
        return None

    def check_room(self, outcome):
        served = {place.request.app for place in outcome.places}
        for container, claimant in outcome.victims.items():
            if claimant not in served:
                return Violation(5, f"a victim makes room for nobody: {container.id}")
        for request, node in outcome.places:
            if request.nodes and node not in request.nodes:
                return Violation(4, f"a strict request is on another node: {request.app.id}")
        for holder, dimension in self.lacking(outcome.places, self.room(self.stage_of(outcome.victims, ()))):
            law = 4 if holder in self.world.nodes else 1
            return Violation(law, f"the victims leave too little room: {dimension} of {holder}")
        return None

    def check_needless(self, outcome):
        """Test law 5 on all that an app gets. Other apps may use up idle room, but add none."""
        gone = self.stage_of(outcome.victims, ()).gone
        for app in dict.fromkeys(outcome.victims.values()):
            places = [place for place in outcome.places if place.request.app is app]
            theirs = {container for container, claimant in outcome.victims.items() if claimant is not app}
            dead = self.stage_of(outcome.victims.keys() - theirs, ()).gone - theirs
            others = Stage(gone - dead, tuple(without(outcome.places, places)))
            lacks = [
                self.lacking(places, self.idle_left(each)) for each in self.with_free_grants(others, app)
            ]
            spare = [unit for unit in self.units(dead, others.gone) if self.all_fit(outcome, gone - unit)]
            if all(any(self.frees(dead - unit, lacking) for unit in spare) for lacking in lacks):
                return Violation(5, f"a victim is needless: one of {names(dead)} for {app.id}")
        return None

    def all_fit(self, outcome, gone):
        """Say whether the places of all apps fit. A victim is not needless if another app's depend on it."""
        return not self.lacking(outcome.places, self.room(Stage(gone)))

    def idle_left(self, stage):
        room = self.room(stage)
        return {key: min(idle, max(room[key], 0)) for key, idle in self.idle.items()}

    def check_picks(self, outcome):
        if self.can_finish(outcome, Stage(), outcome.places, PICK_LAWS, set()):
            return None
        for count, law in enumerate(PICK_LAWS, start=1):
            if not self.can_finish(outcome, Stage(), outcome.places, PICK_LAWS[:count], set()):
                return Violation(law, FAULTS[law])
        raise AssertionError("the last try was the same as the first")

    def can_finish(self, outcome, stage, places, laws, failed):
        """Say whether some sequence of lawful picks leads from a stage to the outcome."""
        if stage.gone.issuperset(outcome.victims):
            return True
        key = stage.gone, frozenset(Counter(stage.granted).items()), tuple(places)
        if key in failed:
            return False
        failed.add(key)
        for claim, dead in self.next_picks(outcome, stage, places, laws):
            later = stage.after(dead, claim.places)
            if self.can_finish(outcome, later, without(places, claim.places), laws, failed):
                return True
        # The places that are still to come are held, so they are no free grants.
        asked = Counter(self.world.asked())
        return any(
            self.can_finish(outcome, later, places, laws, failed)
            for later in self.with_free_grants(stage)
            if Counter(place.request for place in [*later.granted, *places]) <= asked
        )

    def next_picks(self, outcome, stage, places, laws):
        all_dead = self.stage_of(outcome.victims, ()).gone
        views = self.views(stage)
        for app in dict.fromkeys(place.request.app for place in places):
            victims = [container for container, claimant in outcome.victims.items() if claimant is app]
            groups = subsets([place for place in places if place.request.app is app])
            for group, ground, view in product(groups, self.grounds, views):
                if len(group) < self.fewest(app, stage):
                    continue
                claim = Claim(app, group, stage, ground, view)
                for dead in self.lawful_sets(claim, victims, laws):
                    if dead <= all_dead and (6 not in laws or self.is_best_for_some(claim, dead, groups)):
                        yield claim, dead

    def is_best_for_some(self, claim, dead, groups):
        """Say whether victims are best for a claim's places, or for more of the app's that they also serve.

        Others would not do in their place if they made room for fewer.
        """
        wider = [replace(claim, places=group) for group in groups if Counter(claim.places) <= Counter(group)]
        served = [each for each in wider if self.frees(dead, self.lacking(each.places, each.view.usable))]
        return any(self.is_best(each, dead) for each in served)

    def violations(self, outcome):
        """Return the first way in which the victims are wrong, and a way in which progress is missing."""
        unsafe = (
            self.check_deaths(outcome)
            or self.check_room(outcome)
            or self.check_needless(outcome)
            or self.check_picks(outcome)
        )
        return [violation for violation in (unsafe, self.check_progress(outcome)) if violation]

    def exercised(self):
        """Return the laws that make a difference to the first pick on this cluster, whatever is decided."""
        laws, start, view = set(), Stage(), View(self.idle, self.idle)
        grounds = [ground for ground in self.grounds if not self.is_unsure(ground)]
        for (app, places), ground in product(self.wishes(start), grounds):
            claim = Claim(app, places, start, ground, view)
            lawful = [dead for dead in self.lawful_sets(claim) if dead]
            for law in {1, 2} - laws:
                others = [other for other in PICK_LAWS if other != law]
                if any(dead and dead not in lawful for dead in self.lawful_sets(claim, laws=others)):
                    laws.add(law)
            if not lawful:
                continue
            laws.add(4)
            if any(len(unit) > 1 for dead in lawful for unit in self.units(dead, start.gone)):
                laws.add(3)
            if any(self.idle[key] > 0 for key in self.lacking(places, self.idle)):
                laws.add(5)
            options = self.options(claim)
            if any(self.is_outranked(claim, dead, options) for dead in lawful):
                laws.add(6)
            if any(self.borrowers(dead, claim) != dead for dead in lawful):
                laws.add(7)
        return laws


def names(containers):
    return " ".join(sorted(container.id for container in containers))
