"""Compares what a trace says of a measured span with a bench's own record."""

from collections import Counter
from dataclasses import dataclass, field
from math import ceil

from rig import NS_PER_CYCLE

# A span's events, and a bus's, are stamped so many cycles late.
SPAN_DELAY, BUS_DELAY = 6, 8
UNMEASURED = 127


@dataclass
class Span:
    begin: int
    end: int
    fields: dict = field(default_factory=dict)

    @property
    def cycles(self):
        return self.end - self.begin


def bucket_starts():
    starts = list(range(8))
    while len(starts) < 124:
        starts.append(2 * starts[-4])
    return starts


STARTS = bucket_starts()


def bucket(cycles):
    return max(index for index, start in enumerate(STARTS) if start <= cycles)


def histograms(events, name):
    """Each of the chip's summaries, with its stamp and its buckets."""
    found = []
    for event in events:
        if event["event"] == f"{name}_summary":
            found.append((event["cycle"], event["fields"], Counter()))
        elif event["event"] == f"{name}_bucket":
            fields = event["fields"]
            region = fields.get("region") if fields["bucket"] < 64 else None
            found[-1][2][fields["bucket"], region] += fields["count"]
    return found


def assert_histograms(events, name, record, delay, has_regions=False):
    """Each histogram has just the spans that ended in its period, and together they have all."""
    since, counted = -1, 0
    for stamp, summary, buckets in histograms(events, name):
        spans = [it for it in record if since <= it.end < stamp - delay]
        cycles = [it.cycles for it in spans]
        assert (summary["count"], summary["sum"]) == (len(cycles), sum(cycles)), stamp
        assert not cycles or (summary["min"], summary["max"]) == (min(cycles), max(cycles)), stamp
        regions = [it.fields["region"] if has_regions else None for it in spans]
        assert buckets == Counter(zip(map(bucket, cycles), regions)), stamp
        since, counted = stamp - delay, counted + len(spans)
    assert counted == len(record)


def sent_in_full(rig, name):
    """Those that ended, with every field that is a number."""
    rows = [row for row in rig.table(name) if row["outcome"] == "ended"]
    own = lambda row: list(row.items())[8:]
    fields = lambda row: {key: int(value, 0) for key, value in own(row) if "_label" not in key}
    for row in rows:
        assert int(row["duration_ns"]) == NS_PER_CYCLE * (int(row["end_cycle"]) - int(row["cycle"]))
    return [Span(int(row["cycle"]), int(row["end_cycle"]), fields(row)) for row in rows]


def assert_figures(entry, record, ns_per_cycle=NS_PER_CYCLE):
    """An entry of `stats` has the exact figures, and percentiles that are at most 25% too high."""
    times = sorted(ns_per_cycle * it.cycles for it in record)
    assert (entry["count"], entry["unmeasured"], entry["unmatched"]) == (len(times), 0, 0)
    assert (entry["min_ns"], entry["max_ns"]) == (int(times[0] + 0.5), int(times[-1] + 0.5))
    assert abs(entry["mean_ns"] - sum(times) / len(times)) <= 0.5001
    for name, thousandths in [("p50", 500), ("p90", 900), ("p99", 990), ("p999", 999)]:
        truth = int(times[ceil(len(times) * thousandths / 1000) - 1] + 0.5)
        least, greatest = entry["histogram"]["bounds_ns"][name]
        assert least <= truth <= greatest == entry[f"{name}_ns"] <= 1.25 * truth, name
