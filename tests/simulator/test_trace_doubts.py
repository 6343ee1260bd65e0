"""Numbers and times that could mean two things are settled by the file, printed as assumed, or refused."""

import pytest

from giveway import InputError
from trace_support import guesses, load, times


def table(submitted=(0, 1), durations=(5, 5), separator=","):
    rows = [("submitted", "duration", "gpu"), *zip(submitted, durations, (1, 1, 1, 1), strict=False)]
    return "".join(separator.join(f'"{cell}"' for cell in row) + "\n" for row in rows)


@pytest.mark.parametrize(
    ("cells", "separator", "values", "is_printed"),
    [
        (("1,5", "2"), ",", [1.5, 2], False),
        (("1.500", "0.250"), ";", [1.5, 0.25], False),
        (("1,500", "2,5"), ",", [1.5, 2.5], False),
        (("1 500", "1\u00a0234,50"), ";", [1500, 1234.5], False),
        (("1.234.567", "1,5E+03"), ";", [1234567, 1500], False),
        (("21.600", "1.234,50"), ";", [21600, 1234.5], True),
        (("21,600", "1,234.50"), ",", [21600, 1234.5], True),
        (("1.500", "2.250"), ",", [1.5, 2.25], True),
        (("1,500", "2"), ";", [1.5, 2], True),
    ],
)
def test_separators_in_numbers(tmp_path, cells, separator, values, is_printed):
    workload = load(tmp_path, table(durations=cells, separator=separator))
    assert [job.duration for job in workload.jobs] == values
    assert (repr(cells[0]) in guesses(workload)) == is_printed


@pytest.mark.parametrize(
    ("cell", "separator"), [("21.600", ";"), ("21.600", "\t"), ("21.600", ","), ("21,600", ",")]
)
def test_a_mark_that_nothing_settles_is_refused_until_it_is_named(tmp_path, cell, separator):
    content = table(durations=(cell, 900), separator=separator)
    with pytest.raises(InputError, match=r"line 2: duration .* decimal=point or decimal=comma"):
        load(tmp_path, content)
    read = {
        load(tmp_path, content, columns=f"decimal={mark}").jobs[0].duration for mark in ("point", "comma")
    }
    assert read == {21.6, 21600}


def test_another_column_can_settle_the_mark(tmp_path):
    workload = load(tmp_path, table((0, "1,5"), ("21.600", 900), ";"))
    assert times(workload) == [(0, 21600), (1.5, 900)]
    assert "decimal comma" in guesses(workload)


@pytest.mark.parametrize(
    ("cells", "said"),
    [
        (("12/10/2017 23:00", "13/10/2017 00:01:05"), ""),
        (("10/12/2017 11:00 PM", "10/13/2017 12:01:05 AM"), ""),
        (("10/12/17 23:00", "10/13/17 0:01:05"), "year last"),
        (("09.10.2017 23:00", "10.10.2017 00:01:05"), "day before the month"),
        (("2017/10/09 23:00", "2017/10/10 00:01:05"), ""),
        (("9 Oct 2017 23:00", "Tue Oct 10 00:01:05 2017"), ""),
        (("2017-10-09 23:00:00 UTC", "2017-10-10T02:01:05+02:00"), ""),
        (("2017-10-09 23:00:00", "2017-10-10T02:01:05+02:00"), "without a zone"),
        ((20171009230000, 20171010000105), "holds dates"),
        ((1507590000, 1507593665), ""),
        ((1507590000_000, 1507593665_000), "milliseconds since 1970"),
        ((1507590000_000000, 1507593665_000000), "microseconds since 1970"),
        ((1507590000_000000000, 1507593665_000000000), "nanoseconds since 1970"),
        ((43000, 46665), "not a spreadsheet's day numbers"),
    ],
)
def test_times(tmp_path, cells, said):
    workload = load(tmp_path, table(cells))
    assert times(workload) == [(0, 5), (3665, 5)]
    assert said in guesses(workload) if said else not guesses(workload)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (("09/10/2017", "10/10/2017"), "line 2: .*dates=day-first or dates=month-first"),
        (("13/10/2017", "10/13/2017", "09/10/2017"), "line 4: .*day or the month"),
        (("2017-10-09 07:00 IST", "2017-10-09 08:00 IST"), "line 2: .*write the offset"),
        (("Oct 9 07:00", "Oct 9 08:00"), "line 2: .*expected a time"),
        (("07:00:00", "08:00:00"), "line 2: .*expected a time"),
        (("2017-10-09", "171010"), "line 3: .*expected a time"),
        ((1507590000, 1507590001, 1507590002, 1507590003000), "line 5: .*one unit"),
        ((5, 86_400_000_000), "decades.*submitted=submitted:ms"),
    ],
)
def test_times_that_are_refused(tmp_path, cells, cause):
    with pytest.raises(InputError, match=cause):
        load(tmp_path, table(cells, (5, 5, 5, 5)))


@pytest.mark.parametrize(("order", "days"), [("day-first", 1), ("month-first", 30)])
def test_the_order_of_day_and_month_can_be_named(tmp_path, order, days):
    workload = load(tmp_path, table(("09/10/2017", "10/10/2017")), columns=f"dates={order}")
    assert (workload.jobs[1].submitted, guesses(workload)) == (days * 86400, "")


def test_a_cell_against_the_named_way_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 3: .*cannot be read with dates=day-first"):
        load(tmp_path, table(("09/10/2017", "10/13/2017")), columns="dates=day-first")


def test_a_length_of_two_parts_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"line 2: .*hours and minutes, or minutes and seconds"):
        load(tmp_path, table(durations=("1:30", "2:00")))


def test_units_that_nothing_states_are_printed_if_they_count(tmp_path):
    content = "submitted,runtime,gpu,mem\n0,5,1,16\n"
    assert guesses(load(tmp_path, content)) == "The column runtime is in seconds."
    node = {"gpu": 8, "memory": 65536}
    assert "mem is in MiB" in guesses(load(tmp_path, content, node=node))
    told = load(tmp_path, content, node=node, columns="duration=runtime:min,memory=mem:GiB")
    assert (told.jobs[0].duration, told.jobs[0].size["memory"], guesses(told)) == (300, 16384, "")


def test_never_is_not_read_as_a_time(tmp_path):
    rows = "1507590000,1507590010,1507590020\n1507590001,0,1507590030\n1507590002,1507590011,NULL\n"
    workload = load(tmp_path, "gpu,submitted,started,ended\n" + "".join(f"1,{row}\n" for row in rows.split()))
    assert (times(workload), workload.dropped) == ([(0, 10)], {"never started": 1, "not ended": 1})


@pytest.mark.parametrize("durations", [(0.0417, 0.25), (3_600_000, 7_200_000)], ids=["days", "ms"])
def test_run_times_that_are_unlikely_as_seconds_are_printed(tmp_path, durations):
    assert guesses(load(tmp_path, table(durations=durations))) == "The column duration is in seconds."


def test_memory_may_state_its_unit_in_each_cell(tmp_path):
    workload = load(tmp_path, "submitted,duration,mem\n0,5,1.5G\n0,5,500 MiB\n", node={"memory": 4096})
    assert ([job.size["memory"] for job in workload.jobs], guesses(workload)) == ([1536, 500], "")


@pytest.mark.parametrize(
    "time",
    [
        "2024-01-01 13:00:00 UTC+2",
        "2024-01-01 06:00:00 GMT-05:00",
        "2024-01-01 12:00:00 +0100 CET",
        "2024-01-01 11:00:00 +0000 UTC",
        "Mon Jan 01 2024 12:00:00 GMT+0100 (Central European Standard Time)",
    ],
)
def test_an_offset_beside_the_name_of_a_zone_is_ahead_of_utc(tmp_path, time):
    workload = load(tmp_path, table(("2024-01-01T10:00:00Z", time)))
    assert (workload.jobs[1].submitted, guesses(workload)) == (3600, "")


def test_times_that_a_spreadsheet_has_rounded_are_mentioned(tmp_path):
    assert "'1.70E+09' looks rounded" in guesses(load(tmp_path, table(("1.70E+09", "1.71E+09"))))
    assert guesses(load(tmp_path, table(("1.700000000e+09", "1.700000001e+09")))) == ""
