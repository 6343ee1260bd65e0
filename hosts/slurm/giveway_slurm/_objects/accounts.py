"""Accounts and their limits, from the tables of `sacctmgr`. Only admins write any of their text."""

from collections.abc import Iterator, Mapping

import attrs

from giveway_slurm._objects.amounts import tres_amounts

ASSOCIATION_FIELDS = "id,account,user,parentname,share,grptres,grpjobs,maxtres,maxjobs"
QOS_FIELDS = "name,grptres,grpjobs,maxtres,maxtrespu,maxjobspu,maxtrespa,maxjobspa"

Limit = Mapping[str, int]
"""The most of each resource, and of `jobs`."""


@attrs.frozen(kw_only=True)
class Association:
    """An account, or a user's place in one. `total` binds all that is below it, and `per_job` each job."""

    id: int
    account: str
    user: str
    parent: str
    share: int
    total: Limit
    per_job: Limit


@attrs.frozen(kw_only=True)
class Qos:
    total: Limit
    per_job: Limit
    per_user: Limit
    per_account: Limit


class Accounts:
    """The tree of accounts, the users' associations by their ids, and each QOS by its name."""

    def __init__(self, associations: str = "", qos: str = "") -> None:
        read = [_association(row) for row in _rows(associations, ASSOCIATION_FIELDS)]
        self.accounts = {each.account: each for each in read if not each.user}
        self.users = {each.id: each for each in read if each.user}
        self.parents = {each.parent for each in self.accounts.values()}
        self.qos = {row["name"]: _qos(row) for row in _rows(qos, QOS_FIELDS)}

    def lineage(self, account: str) -> list[str]:
        """Return an account and those above it, up to `root`."""
        names = [account]
        while (known := self.accounts.get(names[-1])) and known.parent and known.parent not in names:
            names.append(known.parent)
        return names if names[-1] == "root" else [*names, "root"]


def _rows(table: str, fields: str) -> Iterator[dict[str, str]]:
    names = fields.split(",")
    for line in table.splitlines():
        if len(cells := line.split("|")) != len(names):
            raise ValueError(f"expected {len(names)} fields, found {line!r}")
        yield dict(zip(names, cells, strict=True))


def _limit(amounts: str, jobs: str = "") -> Limit:
    return {**tres_amounts(amounts), **({"jobs": int(jobs)} if jobs else {})}


def _association(row: Mapping[str, str]) -> Association:
    # A user's own row repeats the MaxJobs that it inherits. An account's is only that default.
    counts = [row["grpjobs"], row["maxjobs"] if row["user"] else ""]
    return Association(
        id=int(row["id"]),
        account=row["account"],
        user=row["user"],
        parent=row["parentname"],
        share=int(row["share"]) if row["share"].isdecimal() else 1,  # it may be "parent"
        total=_limit(row["grptres"], min(filter(None, counts), key=int, default="")),
        per_job=_limit(row["maxtres"]),
    )


def _qos(row: Mapping[str, str]) -> Qos:
    return Qos(
        total=_limit(row["grptres"], row["grpjobs"]),
        per_job=_limit(row["maxtres"]),
        per_user=_limit(row["maxtrespu"], row["maxjobspu"]),
        per_account=_limit(row["maxtrespa"], row["maxjobspa"]),
    )
