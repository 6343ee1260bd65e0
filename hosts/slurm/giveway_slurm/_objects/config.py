"""The settings of slurmctld that matter here, from `scontrol show config`."""

import re

import attrs


@attrs.frozen(kw_only=True)
class Config:
    cluster: str
    slurm_user: str
    preempt_type: str | None
    kill_wait: int
    has_accounting: bool
    checks_accounts: bool
    checks_limits: bool
    counts_memory: bool
    gives_whole_nodes: bool
    hides_jobs: bool


def read_config(text: str) -> Config:
    """Parse the settings, or raise `ValueError`."""
    settings = dict(re.findall(r"^(\w+) += (.*)$", text, re.MULTILINE))
    try:
        enforced, preempt_type = settings["AccountingStorageEnforce"].split(","), settings["PreemptType"]
        return Config(
            cluster=settings["ClusterName"],
            slurm_user=settings["SlurmUser"].partition("(")[0],
            preempt_type=None if preempt_type in ("(null)", "preempt/none") else preempt_type,
            kill_wait=int(settings["KillWait"].partition(" ")[0]),
            has_accounting="slurmdbd" in settings["AccountingStorageType"],
            checks_accounts="associations" in enforced,
            checks_limits="limits" in enforced,
            counts_memory="MEMORY" in settings.get("SelectTypeParameters", "").upper(),
            gives_whole_nodes=settings["SelectType"] == "select/linear",
            hides_jobs="jobs" in settings["PrivateData"].split(","),
        )
    except KeyError as error:
        raise ValueError(f"it has no {error.args[0]}") from None
