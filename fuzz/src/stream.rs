//! The decoder. It finds events by a compiled plan and reads their values by walking the model, so
//! each way is a check on the other.

use hwtrace_ctf::{Cause, DecodeError, Decoder, Envelope, Event, Metadata, Scope};

/// A packet is refused, or else each of its events has values that end where it does.
pub fn decoder(input: &[u8]) {
    let Some((metadata, stream)) = crate::split(input) else {
        return;
    };
    let Ok(mut metadata) = Metadata::from_bytes(metadata) else {
        return;
    };
    metadata.learn_byte_order(stream);
    if let Ok(decoder) = Decoder::new(metadata.into()) {
        _ = count_events(&decoder, stream);
    }
}

/// The events in a stream file, if all of it decodes.
pub(crate) fn count_events(decoder: &Decoder, mut stream: &[u8]) -> Result<u64, String> {
    let mut events = 0;
    while !stream.is_empty() {
        let envelope = decoder
            .envelope(stream)
            .map_err(|error| error.to_string())?;
        let bits = envelope.packet_bits.or(envelope.content_bits);
        let length = bits.map_or(stream.len(), |bits| bits.div_ceil(8) as usize);
        let packet;
        (packet, stream) = stream.split_at_checked(length).ok_or("a packet is cut")?;
        events += check_packet(decoder, packet, &envelope).map_err(|error| error.to_string())?;
    }
    Ok(events)
}

fn check_packet(decoder: &Decoder, packet: &[u8], envelope: &Envelope) -> Result<u64, DecodeError> {
    let scan = decoder.scan(packet, envelope, 0, &mut []);
    let events = decoder.events(packet, envelope, 0)?;
    let events: Result<Vec<Event>, _> = events.collect();
    assert_eq!(scan.as_ref().err(), events.as_ref().err());
    let (scan, events) = (scan?, events?);
    let last = events.last();
    assert_eq!(scan.events, events.len() as u64);
    assert_eq!(scan.last_clock, last.map(Event::clock));
    assert_eq!(
        scan.end,
        last.map_or(envelope.events_offset, |last| last.bits().end)
    );
    // Values cost far more than steps, and a few events show as much as thousands.
    events.iter().take(8).chain(last).for_each(check_values);
    Ok(scan.events)
}

fn check_values(event: &Event) {
    let mut end = None;
    for scope in Scope::ALL {
        match event.value(scope) {
            Ok(Some(root)) => end = root.members().last().map(|last| last.bits.end),
            Ok(None) => {}
            Err(error) => return assert_eq!(error.cause, Cause::EmptyElements),
        }
    }
    assert!(end.is_none_or(|end| end == event.bits().end));
}
