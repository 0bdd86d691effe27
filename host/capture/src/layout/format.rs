//! The metadata of a stored trace, which follows from the producer's.

use std::sync::Arc;

use hwtrace_analysis::{DEVICE_KEY, UNDATED_KEY};
use hwtrace_ctf::{
    ANNEX_KEY, Clock, Decoder, Dialect, Metadata, Role, StreamClass, Struct, limits,
};

use super::envelope::{self, StoredEnvelope};
use super::error::LayoutError;
use super::fields::{TRAILER_KEY, each_field};

/// The name of the clock that is declared for timestamps which have none.
const ASSUMED_CLOCK: &str = "hwtrace_assumed";

/// How a producer's packets are stored.
#[derive(Debug)]
pub(crate) struct Format {
    /// Still without what is particular to a run: its UUID, and its clocks' offsets.
    metadata: Metadata,
    /// Of the stored packets.
    pub decoder: Decoder,
    pub envelopes: Vec<StoredEnvelope>,
    /// Whether those have a `stream_instance_id`.
    pub has_instance_id: bool,
    clock_indices: Vec<Option<usize>>,
    /// How much of a packet on the link shows whose it is: all up to the end of its UUID.
    pub identity_bytes: usize,
}

impl Format {
    pub fn new(wire: &Metadata) -> Result<Self, LayoutError> {
        let wire_header = wire.packet_header.as_deref().ok_or(LayoutError::NoMagic)?;
        check_envelopes(wire_header, wire)?;
        let has_instance_id = wire_header
            .field_with_role(Role::StreamInstanceId)
            .is_some();
        let header = envelope::header(has_instance_id);
        let header_bits = header.fixed_bits().unwrap_or(0);

        let mut metadata = wire.clone();
        metadata.dialect = Dialect::Ctf1;
        metadata.packet_header = Some(Arc::new(header));
        metadata.env.retain(|(key, _)| {
            ![
                TRAILER_KEY,
                ANNEX_KEY,
                DEVICE_KEY,
                UNDATED_KEY,
                "hwtrace_device_uuid",
            ]
            .contains(&&**key)
        });
        metadata.env.push((TRAILER_KEY.into(), "crc32".into()));
        metadata.env.push((ANNEX_KEY.into(), 1.into()));
        if let Some(uuid) = wire.uuid {
            metadata.env.push((
                "hwtrace_device_uuid".into(),
                uuid.to_string().as_str().into(),
            ));
        }
        let (mut envelopes, mut clock_indices) = (Vec::new(), Vec::new());
        for stream in &mut metadata.streams {
            let has_time = has_time(stream);
            let envelope =
                StoredEnvelope::new(wire, stream, has_time, (header_bits, has_instance_id));
            stream.packet_context = Some(Arc::clone(&envelope.context));
            envelopes.push(envelope);
            clock_indices.push(has_time.then(|| clock_index(&mut metadata.clocks, stream)));
        }
        // What cannot be stored is refused now, and not when the first packet has come.
        metadata.to_tsdl()?;
        Ok(Self {
            decoder: Decoder::new(Arc::new(metadata.clone()))?,
            has_instance_id,
            metadata,
            envelopes,
            clock_indices,
            identity_bytes: identity_bytes(wire_header),
        })
    }

    /// The metadata to store for a `device` of this name, whose clocks may have another frequency
    /// than they declare.
    pub fn metadata(&self, frequency_hz: Option<u64>, device: &str) -> Metadata {
        let mut metadata = self.metadata.clone();
        // Readers print the second before each event.
        for key in [DEVICE_KEY, "hostname"] {
            if !device.is_empty() && metadata.env(key).is_none() {
                metadata.env.push((key.into(), device.into()));
            }
        }
        for clock in &mut metadata.clocks {
            clock.frequency_hz = frequency_hz.unwrap_or(clock.frequency_hz);
            (clock.absolute, clock.offset_seconds, clock.offset_cycles) = (true, 0, 0);
        }
        metadata
    }

    /// Whether what was stored in the `earlier` format reads the same in this one.
    pub fn extends(&self, earlier: &Self) -> bool {
        let mut envelopes = self.envelopes.iter().zip(&earlier.envelopes);
        self.clock_indices.starts_with(&earlier.clock_indices)
            && envelopes.all(|(new, old)| new.context == old.context)
    }

    /// Which of the stored clocks a stream class counts in, if it has timestamps.
    pub fn clock_index(&self, stream_index: usize) -> Option<usize> {
        self.clock_indices[stream_index]
    }
}

/// Refuses envelopes whose members cannot be placed, or that no packet could hold.
fn check_envelopes(header: &Struct, wire: &Metadata) -> Result<(), LayoutError> {
    header.fixed_bits().ok_or(LayoutError::VaryingHeader)?;
    let contexts = wire
        .streams
        .iter()
        .filter_map(|stream| stream.packet_context.as_deref());
    let mut fields = contexts.chain([header]).flat_map(Struct::fields);
    match fields.find(|field| field.ty.fixed_bits() > Some(limits::PACKET_BYTES * 8)) {
        Some(field) => Err(LayoutError::HugeMember(field.name.clone())),
        None => Ok(()),
    }
}

fn has_time(stream: &StreamClass) -> bool {
    let own = stream
        .events
        .iter()
        .flat_map(|event| [&event.context, &event.payload]);
    let shared = [
        &stream.packet_context,
        &stream.event_header,
        &stream.event_context,
    ];
    shared.into_iter().chain(own).flatten().any(|scope| {
        let mut found = false;
        each_field(scope, &mut |field| {
            found |= field.role.is_some_and(Role::is_time)
        });
        found
    })
}

/// Finds the stream's clock, and declares one if it has none.
fn clock_index(clocks: &mut Vec<Clock>, stream: &mut StreamClass) -> usize {
    let name = stream.clock.get_or_insert_with(|| ASSUMED_CLOCK.into());
    clocks
        .iter()
        .position(|clock| clock.name == *name)
        .unwrap_or_else(|| {
            clocks.push(Clock::new(name.as_str(), Clock::DEFAULT_HZ));
            clocks.len() - 1
        })
}

fn identity_bytes(header: &Struct) -> usize {
    let uuid = header
        .fields()
        .iter()
        .position(|field| field.role == Some(Role::Uuid));
    let identity = Struct::new(header.fields()[..=uuid.unwrap_or(0)].to_vec());
    identity.fixed_bits().unwrap_or(0).div_ceil(8) as usize
}
