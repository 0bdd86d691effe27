"""Each monitor under masters and slaves that others wrote, with random pauses."""

import pytest
from judge import BUS_DELAY, Span, assert_figures, assert_histograms, sent_in_full
from rig import NS_PER_CYCLE, Rig

REGIONS = 'regions = { low = "0x0..0x1000", odd = "0x1234..=0x2ffe" }'
READ_DATA = [("mem_read_data", 32)]
# The test in `models`; its protocol, its keys and its further signals; and its `slower_than`.
CASES = {
    "axi4_lite": ("axi4-lite", REGIONS, [], None),
    "axi4": ("axi4", f"id = 2\n{REGIONS}", [], 40),
    "axi4_out_of_order": ("axi4", "id = 3", [], None),
    "axi_stream": ("axi-stream", "id = 2", [], None),
    "wishbone_classic": ("wishbone", REGIONS, READ_DATA, 4),
    "wishbone_pipelined": ("wishbone-pipelined", "", READ_DATA, None),
    "apb4": ("apb", REGIONS, [("mem_prdata", 32)], None),
}


def region(address):
    return 1 if address < 0x1000 else 2 if 0x1234 <= address <= 0x2FFE else 0


@pytest.mark.parametrize("test", CASES)
def test_every_transaction_and_histogram_equals_the_benchs_record(tmp_path, test):
    protocol, keys, further, slower_than = CASES[test]
    keys += f'\nslower_than = "{slower_than}cycles"' if slower_than else ""
    table = f'[[stream.bus]]\nname = "mem"\nprotocol = "{protocol}"\nperiod = "10us"\n{keys}\n'
    rig, has_regions = Rig(tmp_path, table), "regions" in keys
    record = rig.drive(test, further)
    events = rig.events()
    assert [it for it in events if it["event"] in ("mem_violation", "mem_stuck")] == []

    assert len(record["spans"]) == (1 if protocol == "axi-stream" else 2)
    for direction, listed in record["spans"].items():
        name, spans = f"mem_{direction}", [Span(*it) for it in listed]
        assert len(spans) > 100
        for it in spans:
            if "address" in it.fields:
                it.fields["region"] = region(it.fields["address"]) if has_regions else 0
        assert_histograms(events, name, spans, BUS_DELAY, has_regions)
        is_unusual = lambda it: it.cycles > (slower_than or -1) or it.fields.get("response")
        assert sent_in_full(rig, name) == [it for it in spans if is_unusual(it)] != []
        assert_figures(rig.stats("spans", name), spans)

        bus = rig.stats("buses", name)
        assert (bus["bytes"], bus["stalls"]) == (
            record["bytes"][direction],
            record["stalls"][direction],
        )
        at_once = max(sum(it.begin <= new.begin < it.end for it in spans) for new in spans)
        assert bus["max_outstanding"] == at_once
        cycles = rig.stats("spans", name)["histogram"]["observed_ns"] / NS_PER_CYCLE
        assert bus["mean_outstanding"] == pytest.approx(sum(it.cycles for it in spans) / cycles)
        if has_regions:
            groups = rig.stats("spans", name, "--by", f"{name}.region")["groups"]
            counts = [sum(it.fields["region"] == index for it in spans) for index in range(3)]
            assert [(it["key"], it["count"]) for it in groups] == list(
                zip(["other", "low", "odd"], counts)
            )
            errors = sum(it.fields["response"] != 0 for it in spans)
            assert rig.verdicts(f"count({name}.response != okay) == {errors}") == [True]
        if test == "axi4_out_of_order":
            assert spans != sorted(spans, key=lambda it: it.begin)
