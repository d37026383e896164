"""Names of metrics, and options that clash, are refused before the program starts."""

import os

import pytest
from sanitizers import skip_where_cupti_loads


def refusal_of(igt, options):
    done = igt.run("prof", *options.split(), "touch", "started")
    assert (done.returncode, done.stdout) == (125, "")
    assert os.listdir(igt.folder) == []
    return done.stderr


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--metrics l2_hitrate", "Did you mean l2_hit_rate?"),
        ("--metrics ipc,gld_eficiency", "Did you mean gld_efficiency?"),
        ("--metrics tex_cache_hit_rat", "Did you mean tex_cache_hit_rate?"),
        ("--unavailable-metrics dram_througput", "Did you mean dram_throughput?"),
        ("--metrics ,", "names no metric"),
        ("--mode poll --metrics gld_efficiency", "gld_efficiency cannot be sampled"),
    ],
)
def test_wrong_name_is_refused_with_the_nearest(igt, options, message):
    assert message in refusal_of(igt, options)


@pytest.mark.usefixtures("chip_names")
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--metrics dram__bytes_raed.sum", "Did you mean dram__bytes_read.sum?"),
        ("--metrics launch__grid_sise", "Did you mean launch__grid_size?"),
        ("--metrics regex:bytes_read", "must match a whole name"),
    ],
)
def test_wrong_raw_name_is_refused_with_the_nearest(igt, options, message):
    assert message in refusal_of(igt, options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--mode fast", "trace, poll, inject"),
        ("--mode trace --metrics ipc", "--metrics does not go with --mode trace"),
        ("--mode poll --launch-skip 1", "--launch-skip does not go with --mode poll"),
        ("--mode poll --range step", "--range does not go with --mode poll"),
        ("--mode inject --interval 1", "--interval is for PM sampling"),
        ("--mode trace --require-metrics", "cannot be met with --mode trace"),
        ("--source --metrics ipc", "apart from --metrics"),
        ("--source --mode poll", "apart from --mode"),
        ("--from 2 --to 1", "--to must come after --from"),
        ("--launch-count 0", "not a whole number"),
        ("--interval 1us", "from 2us to 60s"),
        ("--replay application --repeat 2", "Leave out --repeat"),
        ("--chip GH100", "--chip is for --list-metrics"),
        ("--trace api --metrics ipc", "Use --trace api,gpu"),
    ],
)
def test_clash_is_explained(igt, options, message):
    assert message in refusal_of(igt, options)


@pytest.mark.parametrize(
    ("options", "env", "asked"),
    [
        ("", {}, "poll"),
        ("--mode trace", {}, None),
        ("--trace api", {}, None),
        ("--metrics occupancy,dram__bytes_read.sum", {}, "inject"),
        ("--metrics occupancy --interval 1", {}, "poll"),
        ("--launch-count 1", {}, "inject"),
        ("--inject", {}, "inject"),
        ("--source", {}, "source"),
        ("--metrics ipc", {"IGT_MODE": "trace"}, "inject"),
        ("--mode poll", {"IGT_LAUNCH_SKIP": "3"}, "poll"),
    ],
)
def test_options_imply_the_mode_and_a_flag_beats_a_setting(igt, options, env, asked):
    if "__" in options:
        skip_where_cupti_loads()
    report = igt.prof(*options.split(), "true", env=env).report
    assert report.get("counters", {}).get("asked") == asked
