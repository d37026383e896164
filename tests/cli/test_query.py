"""igt query, and users' own rules and sections."""

import re

import pytest
from harness import ROOT, steps, warned
from made_up import kernel, save

RULES = """
[[rule]]
name = "long-kernel"
sql = "SELECT name, duration_ns AS saving_ns FROM kernels WHERE duration_ns > 5000"
message = "{name} takes {saving_ns}."
fix = "Tune it."

[[section]]
title = "By stream"
sql = "SELECT stream, avg(duration_ns) AS mean FROM kernels GROUP BY 1"
"""


@pytest.fixture
def trace(igt):
    return save(igt.folder / "t.json", [kernel("=a{x}", 0, 9), kernel("b", 20, 2.001, stream=2)])


def test_tables_agree_with_the_report(igt):
    profile = igt.prof(*steps("begin=outer alpha=3 end beta=2"))
    totals = profile.report["totals"]
    for table, count, time in (
        ("kernels", "kernels", "kernel_ns"),
        ("copies", "copies", "copy_ns"),
        ("api_calls", "api_calls", "api_ns"),
    ):
        [row] = igt.query(profile.trace, f"SELECT count(name) n, sum(duration_ns) ns FROM {table}")
        assert (row["n"], row.get("ns", 0)) == (totals[count], totals[time])
    joined = """SELECT k.name, count(*) n FROM kernels k
                JOIN api_calls c USING (process, correlation)
                JOIN ranges r ON c.start_ns BETWEEN r.start_ns AND r.end_ns GROUP BY 1"""
    assert igt.query(profile.trace, joined) == [{"name": "alpha", "n": 3}]


def test_table_that_only_a_join_reads_is_loaded(igt):
    join = "JOIN API_CALLS USING (file, process, correlation)"
    trace = igt.prof(*steps("alpha=3")).trace
    assert igt.query(trace, f"SELECT count(*) n FROM kernels {join}") == [{"n": 3}]


def test_counters_are_a_table(igt):
    trace = ROOT / "tests" / "data" / "counters-steady.igt"
    rows = igt.query(trace, "SELECT name, start_ns, duration_ns, value FROM counters")
    curves = [row for row in igt.report("--curves", trace)["curves"] if row["method"] == "sampled"]
    assert len(rows) == len(curves) > 0


def test_each_format(igt, trace):
    sql = "SELECT name, duration_ns / 1000.0 AS us, registers FROM kernels ORDER BY start_ns"
    assert (
        igt.run("query", "--format=csv", trace, sql).stdout
        == "name,us,registers\n'=a{x},9.0,\nb,2.001,\n"
    )
    assert igt.run("query", trace, sql).stdout.split()[-3:] == ["b", "2.001", "-"]
    assert "No rows" in igt.run("query", trace, "SELECT * FROM copies").stdout


def test_several_files_are_told_apart(igt, trace):
    save(igt.folder / "u.json", [kernel("c", 0, 1)])
    rows = igt.query(trace.name, "u.json", "SELECT file, count(*) n FROM kernels GROUP BY 1")
    assert rows == [{"file": "t.json", "n": 2}, {"file": "u.json", "n": 1}]


def test_every_table_and_column_is_documented(igt):
    words = set(re.findall(r"\w+", (ROOT / "docs" / "query.md").read_text()))
    for row in igt.query("--tables"):
        assert {row["table"], *row["columns"].split()} - words == set()


@pytest.mark.parametrize(
    ("sql", "error"),
    [
        ("SELECT * FROM kernel", "no such table"),
        ("SELECT nam FROM kernels", "no such column"),
        ('SELECT "duration" FROM kernels', "no such column"),
        ("SELEC 1", "syntax error"),
        ("SELECT 1; SELECT 2", "several statements"),
        ("DELETE FROM kernels", "Only SELECT"),
        ("ATTACH 'made.db' AS other", "Only SELECT"),
        ("VACUUM INTO 'made.db'", "Only SELECT"),
        ("SELECT load_extension('x')", "Only SELECT"),
        ("SELECT abs(-9223372036854775807 - 1)", "overflow"),
    ],
)
def test_bad_sql_is_refused(igt, trace, sql, error):
    assert error in igt.refusal("query", trace, sql)
    assert not (igt.folder / "made.db").exists()


def test_rules_give_advice_and_sections(igt, trace):
    (igt.folder / "mine.toml").write_text(RULES)
    (igt.folder / "igt.toml").write_text('rules = "mine.toml"')
    report = igt.report(trace)
    [advice] = report["advice"]
    assert (advice["rule"], advice["saving_ns"]) == ("long-kernel", 9000)
    assert (advice["message"], advice["fix"]) == ("=a{x} takes 9.000us.", "Tune it.")
    assert report["sections"][0]["rows"] == [
        {"stream": 1, "mean": 9000},
        {"stream": 2, "mean": 2001},
    ]
    assert "By stream" in igt.run("prof", "--no-save", *steps("alpha=1")).stderr


@pytest.mark.parametrize(
    ("old", "new", "error"),
    [
        ("FROM kernels WHERE", "FROM kern WHERE", "mine.toml:2: the SQL is wrong"),
        ("{name}", "{nam}", "no column for {nam}"),
        ("fix =", "fixes =", "mine.toml:6: 'fixes'"),
        ('title = "By stream"', "", "it has no title"),
        ("[[rule]]", "[rule]", "is not [[rule]]"),
    ],
)
def test_bad_rule_is_refused_before_the_program_runs(igt, old, new, error):
    (igt.folder / "mine.toml").write_text(RULES.replace(old, new))
    done = igt.run("prof", "--rules=mine.toml", "touch", "ran")
    assert (done.returncode, error in done.stderr) == (125, True), done.stderr
    assert not (igt.folder / "ran").exists()


def test_endless_section_is_cut(igt, trace):
    sql = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n"
    (igt.folder / "mine.toml").write_text(f'[[section]]\ntitle = "All"\nsql = "{sql}"')
    report = igt.report("--rules=mine.toml", trace)
    assert (len(report["sections"][0]["rows"]), warned(report, "more rows")) == (1000, True)
