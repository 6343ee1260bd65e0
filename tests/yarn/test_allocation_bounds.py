"""The least and the most that one container may have."""

import pytest

from giveway import Setting
from yarn_support import DOMINANT, GPU, TWO, read, read_fair, xml

T, S = "yarn.resource-types.", "yarn.scheduler."


def bounded(folder, types, capacity=TWO, site=None):
    (folder / "resource-types.xml").write_text(xml(types, T))
    return read(folder, capacity, site)


@pytest.mark.parametrize(
    ("types", "step"),
    [
        ({"memory-mb.minimum-allocation": "4096"}, {"memory": 4096, "vcores": 1}),
        ({"vcores.minimum-allocation": "2"}, {"memory": 1024, "vcores": 2}),
        (
            {"memory-mb.minimum-allocation": "-1", "vcores.minimum-allocation": "0"},
            {"memory": 1024, "vcores": 1},
        ),
        ({"yarn.io/gpu.minimum-allocation": "2"}, {"memory": 1024, "vcores": 1, "gpu": 2}),
        ({"yarn.io/gpu.minimum-allocation": "0", "x.minimum-allocation": "2"}, {"memory": 1024, "vcores": 1}),
        (
            {"memory-mb.minimum-allocation": "16384", "memory-mb.maximum-allocation": "65536"},
            {"memory": 16384, "vcores": 1},
        ),
    ],
)
def test_a_types_minimum_is_the_step(tmp_path, types, step):
    conf = bounded(tmp_path, types, TWO | DOMINANT, GPU)
    assert (conf.policy["plugins"]["capacity"]["step"], conf.warnings) == (step, ())
    assert "gpu" not in conf.policy["plugins"]["capacity"]["reserve_from"], (
        "a request without one may reserve"
    )


def test_a_types_minimum_wins_over_the_schedulers_and_is_the_key_that_is_named(tmp_path):
    conf = bounded(
        tmp_path, {"memory-mb.minimum-allocation": "4096"}, site={S + "minimum-allocation-mb": "512"}
    )
    assert conf.policy["plugins"]["capacity"]["step"]["memory"] == 4096
    assert conf.keys_for(Setting("step", "capacity"))[0] == T + "memory-mb.minimum-allocation"
    [warning] = conf.warnings
    assert "wins over this key" in warning


@pytest.mark.parametrize(
    ("name", "most", "own", "refused"),
    [
        ("memory-mb", "65536", {"maximum-allocation-mb": "32768"}, False),
        ("memory-mb", "2048", {"maximum-allocation-mb": "4096"}, True),
        ("vcores", "16", {"maximum-allocation": "memory-mb=1024,vcores=16"}, False),
        ("yarn.io/gpu", "4", {"maximum-allocation": "memory-mb=1024,vcores=1,yarn.io/gpu=8"}, True),
    ],
)
def test_a_queues_maximum_is_checked_against_the_types(tmp_path, name, most, own, refused):
    capacity = TWO | DOMINANT | {f"root.a.{key}": text for key, text in own.items()}
    conf = bounded(tmp_path, {f"{name}.maximum-allocation": most}, capacity, GPU)
    assert ["Hadoop would refuse" in warning for warning in conf.warnings] == [True] * refused


@pytest.mark.parametrize("reader", [read, read_fair])
def test_hadoop_compares_only_the_schedulers_own_bounds(tmp_path, reader):
    site = {S + "minimum-allocation-mb": "16384", T + "memory-mb.maximum-allocation": "65536"}
    [warning] = reader(tmp_path, site=site).warnings
    assert "Hadoop would refuse" in warning
    [warning] = reader(tmp_path, site={T + "memory-mb.minimum-allocation": "16384"}).warnings
    assert "above the maximum, 8192" in warning
    assert "Hadoop would refuse" not in warning
