"""Reads an export with DuckDB, pandas or Perfetto's own schema, and prints what they find as JSON.

usage: judges.py csv|parquet|pandas|jsonl|perfetto PATH [TABLE]...
       judges.py sql PARQUET_FOLDER QUERY...
"""

import json
import math
import sys
from pathlib import Path


def plain(value):
    """What JSON cannot hold becomes text."""
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if isinstance(value, list):
        return [plain(element) for element in value]
    return value.hex() if isinstance(value, bytes) else value


def table(relation):
    rows = [dict(zip(relation.columns, map(plain, row))) for row in relation.fetchall()]
    return {"types": dict(zip(relation.columns, map(str, relation.types))), "rows": rows}


def database():
    import duckdb

    return duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})


def read_tables(folder, names, read):
    paths = [path for path in folder.iterdir() if not names or path.stem in names]
    return {path.stem: table(read(path)) for path in paths}


def read_csv(folder, names):
    db = database()
    # DuckDB would guess DOUBLE for what does not fit a BIGINT.
    types = ["BOOLEAN", "BIGINT", "HUGEINT", "DOUBLE"]
    query = "FROM read_csv(?, auto_type_candidates = ?, allow_quoted_nulls = false)"
    return read_tables(folder, names, lambda path: db.sql(query, params=[str(path), types]))


def read_parquet(folder, names):
    db = database()
    return read_tables(folder, names, lambda path: db.read_parquet(f"{path}/*.parquet"))


def read_sql(folder, queries):
    """Each table is a view of its name."""
    db = database()
    for path in folder.iterdir():
        db.read_parquet(f"{path}/*.parquet").create_view(path.name)
    return [db.sql(query).fetchall() for query in queries]


def read_pandas(folder, names):
    """The type and the values of each column of integers."""
    import pandas

    def column(series):
        return [str(series.dtype), [None if pandas.isna(it) else int(it) for it in series]]

    frames = {name: pandas.read_parquet(folder / name).select_dtypes("number") for name in names}
    return {name: {it: column(frame[it]) for it in frame} for name, frame in frames.items()}


def read_jsonl(path, _names):
    rows = database().execute("FROM read_ndjson_objects(?)", [str(path)]).fetchall()
    return [json.loads(row) for (row,) in rows]


def argument(annotation):
    if annotation.dict_entries:
        return {entry.name: argument(entry) for entry in annotation.dict_entries}
    if annotation.HasField("pointer_value"):
        return hex(annotation.pointer_value)
    if kind := annotation.WhichOneof("value"):
        assert annotation.uint_value < 2**63, "Perfetto would make it negative"
        return plain(getattr(annotation, kind))
    return [argument(element) for element in annotation.array_values]


def read_perfetto(path, _names):
    """Sorts by time and pairs begins with ends on each track, as Perfetto's importer does."""
    from perfetto.protos.perfetto.trace.perfetto_trace_pb2 import Trace, TrackEvent

    trace = Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in the schema"
    assert trace.packet[0].sequence_flags == trace.packet[0].SEQ_INCREMENTAL_STATE_CLEARED
    assert len({packet.trusted_packet_sequence_id for packet in trace.packet} - {0}) == 1

    tracks, counters, names, keys, events = {}, set(), {}, {}, []
    for packet in trace.packet:
        names |= {it.iid: it.name for it in packet.interned_data.event_names}
        keys |= {it.iid: it.name for it in packet.interned_data.debug_annotation_names}
        if packet.HasField("track_descriptor"):
            track = packet.track_descriptor
            assert track.uuid and track.uuid not in tracks
            parent = f"{tracks[track.parent_uuid]}/" if track.parent_uuid else ""
            tracks[track.uuid] = parent + track.name
            if track.HasField("counter"):
                counters.add(track.uuid)
        elif packet.HasField("track_event"):
            event = packet.track_event
            assert (event.type == TrackEvent.TYPE_COUNTER) == (event.track_uuid in counters)
            item = {"track": tracks[event.track_uuid], "time": packet.timestamp}
            if kind := event.WhichOneof("counter_value_field"):
                item["value"] = plain(getattr(event, kind))
            else:
                item["name"] = names[event.name_iid] if event.name_iid else event.name
            named = [(it.name or keys[it.name_iid], it) for it in event.debug_annotations]
            item["args"] = {key: argument(it) for key, it in named}
            assert len(item["args"]) == len(named), "two arguments share a name"
            events.append((event, item))

    items, stacks = [], {uuid: [] for uuid in tracks}
    for event, item in sorted(events, key=lambda pair: pair[1]["time"]):
        if event.type == TrackEvent.TYPE_SLICE_END:
            begin = stacks[event.track_uuid].pop()
            begin["end"] = item["time"]
            begin["args"] |= item["args"]
            continue
        if event.type == TrackEvent.TYPE_SLICE_BEGIN:
            assert not stacks[event.track_uuid], "slices of one track overlap"
            stacks[event.track_uuid].append(item)
        items.append(item)
    assert not any(stacks.values()), "a slice never ends"
    return items


if __name__ == "__main__":
    _, form, place, *wanted = sys.argv
    json.dump(globals()[f"read_{form}"](Path(place), wanted), sys.stdout)
