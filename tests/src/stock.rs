//! The rules that a trace must keep for Trace Compass, whose reader no registry has.

use std::fs;
use std::path::Path;

use hwtrace_ctf::{Decoder, Envelope, Metadata};

/// Checks every trace under `dir`.
#[track_caller]
pub fn assert_rules(dir: &Path) {
    let entries = fs::read_dir(dir)
        .into_iter()
        .flatten()
        .map(|it| it.unwrap().path());
    let is_hidden = |path: &Path| {
        path.file_name()
            .unwrap()
            .as_encoded_bytes()
            .starts_with(b".")
    };
    let (folders, files): (Vec<_>, Vec<_>) = entries
        .filter(|it| !is_hidden(it))
        .partition(|it| it.is_dir());
    folders.iter().for_each(|folder| assert_rules(folder));
    let Ok(text) = fs::read_to_string(dir.join("metadata")) else {
        return;
    };
    assert!(folders.is_empty(), "{} has an index", dir.display());
    for (_, rest) in text
        .match_indices("event.header := ")
        .map(|(at, key)| text.split_at(at + key.len()))
    {
        assert!(
            rest.starts_with("struct "),
            "an event's header is an alias in {}",
            dir.display()
        );
    }
    let decoder = Decoder::new(Metadata::from_bytes(text.as_bytes()).unwrap().into()).unwrap();
    let is_stream = |path: &&_| {
        Path::file_name(path)
            .unwrap()
            .as_encoded_bytes()
            .starts_with(b"stream")
    };
    for path in files.iter().map(|it| it.as_path()).filter(is_stream) {
        if let Err(fault) = check(&envelopes(&decoder, &fs::read(path).unwrap())) {
            panic!("{}: {fault}", path.display());
        }
    }
}

fn envelopes(decoder: &Decoder, mut bytes: &[u8]) -> Vec<Envelope> {
    let mut all = Vec::new();
    while !bytes.is_empty() {
        let envelope = decoder.envelope(bytes).unwrap();
        bytes = &bytes[envelope.packet_bits.unwrap() as usize / 8..];
        all.push(envelope);
    }
    all
}

fn check(packets: &[Envelope]) -> Result<(), String> {
    let counts = |it: &Envelope| {
        [it.timestamp_begin, it.events_discarded, it.packet_seq_num]
            .map(|it| it.map_or(0, |it| it.raw))
    };
    // Babeltrace joins the pieces of a stream that has an instance id, so those count on.
    if packets
        .first()
        .is_some_and(|it| it.instance_id.is_none() && counts(it)[1] > 0)
    {
        return Err("its first packet has discards".into());
    }
    for (index, [before, packet]) in (1..).zip(packets.array_windows()) {
        let (old, new) = (counts(before), counts(packet));
        // A loss that no event follows can only be told by an empty last packet.
        let tells_last_loss =
            index + 1 == packets.len() && (new[1] > old[1] || new[2] > old[2] + 1);
        if packet.content_bits == Some(packet.events_offset) && !tells_last_loss {
            return Err(format!("packet {index} is empty"));
        }
        if new[0] < old[0] {
            return Err(format!("packet {index} begins before the one before"));
        }
    }
    Ok(())
}
