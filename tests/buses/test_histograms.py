"""Spans that the chip measures, against a model that knows them all."""

import itertools
import json
import random

import pytest
from judge import (
    SPAN_DELAY,
    Span,
    assert_figures,
    assert_histograms,
    histograms,
    sent_in_full,
)
from rig import NS_PER_CYCLE, Rig

PERIOD = 1000
REST = [{}] * (2 * PERIOD)


def span(keys):
    return f"""[[stream.span]]
name = "job"
period = "{PERIOD}cycles"
begin_fields = [{{ name = "n", type = "u16" }}]
end_fields = [{{ name = "m", type = "u16" }}]
{keys}
"""


def work(seed, cycles, most_open, tags=0, nested=False, cancels=False):
    """Random rows, the spans that end in them, and how many are cancelled."""
    rng, rows, open_spans, record, cancelled = random.Random(seed), [], [], [], 0
    for cycle in range(cycles * 2):
        if cycle % 150 == 0:
            begins, ends = rng.choice([0.02, 0.3, 1.0]), rng.choice([0.01, 0.1, 0.5, 1.0])
        row, earlier = {}, len(open_spans)
        closers = [it for it in ["end", "cancel"][: 1 + cancels] if rng.random() < ends]
        closers = closers[: 1 + (rng.random() < 0.3)] if cycle < cycles else ["end"]
        if cycle < cycles and rng.random() < begins and earlier - len(closers) < most_open:
            fields = {"n": cycle} | ({"tag": rng.randrange(tags)} if tags else {})
            open_spans.append(Span(cycle, None, fields))
            row = {"job_begin": 1} | {f"job_begin_{key}": value for key, value in fields.items()}
        for closer in closers[: len(open_spans)]:
            tag = rng.choice(open_spans).fields.get("tag")
            alike = [it for it in open_spans if it.fields.get("tag") == tag]
            older = [it for it in alike if it.begin < cycle] or alike
            closed = older[-1 if nested else 0]
            open_spans.remove(closed)
            row |= {f"job_{closer}": 1} | ({f"job_{closer}_tag": tag} if tags else {})
            if closer == "end":
                row["job_end_m"] = cycle
                record.append(Span(closed.begin, cycle, closed.fields | {"m": cycle}))
            cancelled += closer == "cancel"
        rows.append(row)
        if cycle >= cycles and not open_spans:
            return rows, record, cancelled
    raise AssertionError("spans are left open")


KINDS = {
    "in order": ("", {}),
    "nested": ('order = "nested"', {"nested": True}),
    "cancelled": ("cancel = true", {"cancels": True}),
    "nested and cancelled": ('order = "nested"\ncancel = true', {"nested": True, "cancels": True}),
    "tagged": ('tag = "u2"', {"tags": 4}),
    "tagged, nested and cancelled": (
        'tag = "u12"\norder = "nested"\ncancel = true',
        {"tags": 3, "nested": True, "cancels": True},
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_span_is_in_one_histogram_and_the_slow_ones_are_sent_too(tmp_path, kind):
    keys, shape = KINDS[kind]
    rig = Rig(tmp_path, span(f'slower_than = "30cycles"\nin_flight = 5\n{keys}'))
    rows, record, cancelled = work(1, 4000, 5, **shape)
    assert rig.play(rows + REST)["complete"]
    assert_histograms(rig.events(), "job", record, SPAN_DELAY)
    assert sent_in_full(rig, "job") == [it for it in record if it.cycles > 30] != []
    entry = rig.stats("spans", "job")
    assert_figures(entry, record)
    assert entry["cancelled"] == cancelled


@pytest.mark.parametrize("kind", KINDS)
def test_spans_past_in_flight_are_counted_as_unmeasured_and_no_latency_is_wrong(tmp_path, kind):
    keys, shape = KINDS[kind]
    rig = Rig(tmp_path, span(f"in_flight = 3\n{keys}"))
    rows, record, _ = work(2, 3000, 7, **shape)
    calm, later, _ = work(3, 300, 3, **shape)
    shifted = lambda it: Span(it.begin + len(rows) + 9, it.end + len(rows) + 9, it.fields)
    later = [shifted(it) for it in later]
    assert rig.play(rows + [{}] * 9 + calm + REST)["complete"]
    sent, entry = sent_in_full(rig, "job"), rig.stats("spans", "job")
    assert all(it in record + later for it in sent)
    assert sent[-len(later) :] == later
    assert entry["count"] == len(sent) > len(later) + 20
    assert entry["unmeasured"] == len(record + later) - len(sent) > 20
    assert rig.verdicts("max(job) < 1s", f"count(job) == {len(record + later)}") == [None, True]


def test_just_the_spans_that_find_no_slot_are_unmeasured(tmp_path):
    rig = Rig(tmp_path, span("in_flight = 4"))
    rig.play([{"job_begin": 1}] * 7 + [{}] * 3 + [{"job_end": 1}] * 7 + REST)
    entry = rig.stats("spans", "job")
    assert (entry["count"], entry["unmeasured"], entry["max_ns"]) == (4, 3, 100)


def test_a_queue_measures_again_even_if_it_never_empties(tmp_path):
    rig = Rig(tmp_path, span("in_flight = 4"))
    both = [{"job_begin": 1, "job_end": 1}, {}, {}, {}]
    rig.play(
        [{"job_begin": 1}] * 9 + [{"job_end": 1}] * 7 + both * 100 + [{"job_end": 1}] * 2 + REST
    )
    entry = rig.stats("spans", "job")
    assert (entry["count"], entry["unmeasured"]) == (104, 5)


def test_a_stalled_link_delays_a_histogram_and_loses_nothing_of_it(tmp_path):
    rig = Rig(tmp_path, "buffer = 512\n" + span('slower_than = "1ms"'))
    rows, record, _ = work(4, 30_000, 8)
    rows = [row | {"stall": 500 < cycle < 29_000} for cycle, row in enumerate(rows)]
    assert rig.play(rows + REST)["complete"]
    events = rig.events()
    stamps = [stamp for stamp, *_ in histograms(events, "job")]
    assert max(b - a for a, b in itertools.pairwise(stamps)) > 3 * PERIOD
    assert_histograms(events, "job", record, SPAN_DELAY)
    assert_figures(rig.stats("spans", "job"), record)


@pytest.mark.parametrize("far_mhz", [None, 160, 40])
def test_spans_that_are_dropped_on_their_way_are_still_in_the_figures(tmp_path, far_mhz):
    rig = Rig(tmp_path, "buffer = 512\n" + span(""), far_mhz=far_mhz)
    rows, record, _ = work(5, 6000, 8)
    rows = [row | {"stall": 500 < cycle < 5000} for cycle, row in enumerate(rows)]
    assert rig.play(rows + REST * 2)["events_discarded"] > 100
    assert_figures(rig.stats("spans", "job"), record, 1000 / (far_mhz or 100))
    longest = max(it.cycles for it in record)
    requirements = [f"count(job) == {len(record)}", f"max(job) == {longest}cycles"]
    assert rig.verdicts(*requirements) == [True, True]


def test_a_reset_of_the_emitter_leaves_nothing_in_the_next_runs_histograms(tmp_path):
    rig = Rig(tmp_path, span('slower_than = "1ms"'))
    before, after = work(6, 1700, 8)[0][:1650], work(7, 1500, 8)
    rig.play(before + [{"rst": 1}] + after[0] + REST)
    assert_figures(rig.stats("spans", "job", trace="trace/run-00001"), after[1])


@pytest.fixture(scope="module", name="steps")
def fixture_steps(tmp_path_factory):
    """Spans of 3 cycles, fewer of 33 to 38, which share a bucket, and two slow ones."""
    rig = Rig(tmp_path_factory.mktemp("steps"), span('slower_than = "100cycles"'))
    lengths = [3] * 80 + [33, 34, 35, 36, 37, 38] * 3 + [150, 333]
    random.Random(8).shuffle(lengths)
    one = lambda cycles: (
        [{"job_begin": 1, "job_begin_n": cycles}] + [{}] * (cycles - 1) + [{"job_end": 1}]
    )
    rig.play([row for cycles in lengths for row in one(cycles) + [{}] * 20] + REST)
    return rig


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("p50(job) == 3cycles", True),
        ("p90(job) < 40cycles", True),
        ("p90(job) < 32cycles", False),
        ("p90(job) < 36cycles", None),
        ("p99(job) == 150cycles", True),
        ("max(job) == 333cycles", True),
        ("min(job) < 3cycles", False),
        ("mean(job) == 136.2ns", True),
        ("mean(job) > 136.2ns", False),
        ("count(job) == 100", True),
        ("count(job > 100cycles) == 2", True),
        ("count(job > 31cycles) == 20", True),
        ("count(job > 35cycles) == 11", None),
        ("count(job > 35cycles) <= 20", True),
        ("count(open(job) > 31cycles) == 20", True),
        ("count(job.n == 150) == 1", None),
        ("count(job.n == 150 && job > 100cycles) == 1", True),
        ("max(job.n) < 400", None),
        ("max(job.n) < 300", False),
    ],
)
def test_a_verdict_is_right_or_else_unknown_within_a_bucket(steps, requirement, verdict):
    assert steps.verdicts(requirement) == [verdict]


def test_a_rate_is_of_whole_periods_in_every_command(steps):
    entry = steps.stats("spans", "job")
    assert entry["per_second"] == pytest.approx(100e9 / entry["histogram"]["observed_ns"])
    checked = steps.json("check", "trace", "--require", "rate(job) > 0")["requirements"]
    assert checked[0]["value"] == pytest.approx(entry["per_second"])


@pytest.mark.parametrize("condition", ["silent(job) > 1us", "job then job"])
def test_a_condition_that_needs_the_times_of_all_is_refused(steps, condition):
    refusal = steps.run("check", "trace", "--require", f"count({condition}) == 0", status=2)
    assert "job_end" in refusal.stderr


def test_a_filter_takes_the_buckets_that_pass_it(steps):
    entry = steps.stats("spans", "job", "--where", "job > 31cycles")
    assert (entry["count"], entry["unknown"], entry["max_ns"]) == (20, 0, 3330)
    assert steps.stats("spans", "job", "--where", "job > 35cycles")["unknown"] > 0


def test_the_unusual_spans_alone_give_no_percentiles(steps):
    slowest = steps.stats("spans", "job", "--slowest", "1")["slowest"][0]
    period = ["--begin", f"{slowest['cycle']}cycles", "--end", f"{slowest['cycle'] + 400}cycles"]
    entry = steps.stats("spans", "job", *period)
    assert (entry["max_ns"], entry["p50_ns"], entry["per_second"]) == (3330, None, None)
    steps.run("check", "trace", "--require", "p50(job) < 1us", *period, status=3)


def test_the_exports_have_each_span_once(steps):
    rows = steps.table("hwtrace_histograms")
    assert sum(int(row["count"]) for row in rows) == 100
    assert sorted(row["least_ns"] for row in rows if row["sent_in_full"] == "true") == [
        "1500",
        "3330",
    ]
    lines = steps.run("export", "trace", "-f", "jsonl", "-o", "-").stdout.splitlines()
    periods = [it["histogram"] for it in map(json.loads, lines) if "histogram" in it]
    assert sum(bucket["count"] for it in periods for bucket in it["buckets"]) == 100
    for form in ["parquet", "vcd", "perfetto", "ctf"]:
        steps.run("export", "trace", "-f", form, "-o", form)
    assert b"job.p99" in (steps.folder / "perfetto").read_bytes()
    assert steps.stats("spans", "job", trace="ctf") == steps.stats("spans", "job")


def test_diff_is_unknown_where_a_bucket_is_wider_than_the_tolerance(steps):
    within = lambda tolerance: {
        it["measure"]: it["within"]
        for it in steps.json(
            "diff", "trace", "trace", "--all", "--tolerance", tolerance, status=None
        )["figures"]
    }
    assert (within("5%")["p50(job)"], within("5%")["p90(job)"], within("25%")["p90(job)"]) == (
        True,
        None,
        True,
    )


def test_lost_packets_cost_whole_periods_and_make_verdicts_unknown(steps):
    sent = (steps.folder / "link.bin").read_bytes()
    magic = bytes.fromhex("c11ffcc1")
    packets = [magic + it for it in sent.split(magic)[1:]]
    whole = steps.stats("spans", "job")["histogram"]["periods"]
    counts = set()
    for lost in range(1, len(packets) - 1):
        (steps.folder / "cut.bin").write_bytes(b"".join(packets[:lost] + packets[lost + 1 :]))
        steps.capture("cut.bin", f"cut{lost}")
        entry = steps.stats("spans", "job", trace=f"cut{lost}")
        assert entry["histogram"]["periods"] < whole and entry["min_ns"] in (30, None)
        assert steps.verdicts("max(job) < 1ms", trace=f"cut{lost}") == [None]
        counts.add(entry["count"])
    assert max(counts) <= 100 > min(counts)


@pytest.mark.parametrize("keys", ["", 'tag = "u2"'])
def test_a_span_that_hangs_is_stuck_once_and_fails_a_limit(tmp_path, keys):
    rig = Rig(tmp_path, span(f'slower_than = "1us"\ntimeout = "2us"\n{keys}'))
    one = lambda n, cycles: [{"job_begin": 1, "job_begin_n": n}] + [{}] * (cycles - 1)
    end = [{"job_end": 1}]
    rig.play(one(1, 5) + end + one(2, 700) + end + one(3, 1) + REST)
    stuck = rig.events("job_stuck")
    assert [it["fields"]["n"] for it in stuck] == [2, 3]
    assert all(200 <= it["fields"]["waited"] < 220 for it in stuck)
    entry = rig.stats("spans", "job")
    assert (entry["count"], entry["max_ns"], entry["open"]) == (2, 700 * NS_PER_CYCLE, 1)
    assert (entry["longest_open"]["cycle"], entry["longest_open"]["fields"]["n"]) == (707, 3)
    assert rig.verdicts("max(job) < 10us", "count(open(job) > 10us) == 1") == [False, True]


def test_a_capture_that_joins_a_hung_design_does_not_pass_it(tmp_path):
    rig = Rig(tmp_path, span('slower_than = "1us"\ntimeout = "2us"\ntag = "u1"'))
    usual = [{"job_begin": 1}, {"job_end": 1}] + [{}] * 50
    rig.play([{"job_begin": 1, "job_begin_tag": 1}] + usual * 100)
    sent = (rig.folder / "link.bin").read_bytes()
    (rig.folder / "late.bin").write_bytes(sent[len(sent) // 4 :])
    rig.capture("late.bin", "late")
    assert rig.stats("spans", "job", trace="late")["histogram"]["stuck_unseen"]
    assert rig.verdicts("max(job) < 1us", "p50(job) < 1us", trace="late") == [False, True]
    assert rig.verdicts("count(job_stuck) == 0", trace="late") == [None]


def test_a_sequence_is_unknown_where_a_histogram_has_made_up_for_drops(tmp_path):
    rig = Rig(tmp_path, "buffer = 512\n" + span(""))
    one = [{"job_begin": 1}, {"job_end": 1}, {}]
    rows = [row | {"stall": 300 < cycle < 2400} for cycle, row in enumerate(one * 900)]
    assert rig.play(rows + REST)["events_discarded"] > 100
    requirements = ["count(job then no job within 1us) == 1", "count(job then job) >= 899"]
    assert rig.verdicts("count(job) == 900", *requirements) == [True, None, None]


@pytest.mark.parametrize("far_mhz", [170, 30])
def test_a_wait_on_another_clock_is_decided_by_the_exact_duration(tmp_path, far_mhz):
    rig = Rig(tmp_path, span('slower_than = "31cycles"'), far_mhz=far_mhz)
    rows, record, _ = work(9, 1500, 8)
    rig.play(rows + REST * 2)
    count = sum(it.cycles > 45 for it in record)
    assert count > 5 and rig.verdicts(f"count(open(job) > 45cycles) == {count}") == [True]


def test_a_trace_that_ends_within_a_busy_period_tilts_no_figure(tmp_path):
    rig = Rig(tmp_path, span('slower_than = "20cycles"'))
    one = lambda cycles: [{"job_begin": 1}] + [{}] * (cycles - 1) + [{"job_end": 1}]
    rig.play((one(2) * 19 + one(42)) * 40)
    period = ["--end", "1900cycles"]
    part = rig.stats("spans", "job", *period)
    assert part["histogram"]["outside"] > 5
    assert (part["mean_ns"], part["p90_ns"]) == (pytest.approx(40, abs=2), 20)
    requirements = ["count(job) < 300", "max(job) < 1us", "count(job > 20cycles) < 30"]
    flags = [word for it in requirements for word in ("--require", it)]
    checked = rig.json("check", "trace", *period, *flags, status=3)["requirements"]
    assert [it["verdict"] for it in checked] == [None, True, True]
