//! Works out a stream's table, an event at a time.

use super::ops::{self, Op, Read, Source};
use super::plan::StreamPlan;
use super::table::{Entry, Key, Place, Table};
use crate::bits::{self, ByteOrder};
use crate::{Role, StreamClass};

/// An event with more operations, or a variant with more ranges, is not worth working out.
const MOST_STEPS: usize = 64;
const MOST_IDS: u64 = 1 << 16;
/// The largest alignment within an event that the rows provide for.
const WORD_BITS: u32 = 64;

/// A stream's table. It takes its entries out of `room`, and is empty if that is too small.
pub(super) fn table(stream: &StreamClass, plan: &StreamPlan, room: &mut usize) -> Table {
    let mut tables = [0, 1].into_iter();
    let table = tables.find_map(|flag_bits| table_with(stream, plan, flag_bits, *room));
    table
        .inspect(|it| *room -= it.entries.len())
        .unwrap_or_default()
}

/// Our emitter's header begins with a flag that chooses its form, and the id follows. With `flag_bits`,
/// the two together choose the entry.
fn table_with(
    stream: &StreamClass,
    plan: &StreamPlan,
    flag_bits: u32,
    room: usize,
) -> Option<Table> {
    let start_alignment = plan.event_alignment.max(8);
    let bodies = plan.events.iter().map(|event| &event.body);
    let realigns = bodies
        .chain([&plan.event_header, &plan.event_context])
        .any(|ops| aligns_beyond(ops, start_alignment));
    let rows = if realigns && start_alignment < WORD_BITS {
        WORD_BITS as usize / 8
    } else {
        1
    };
    let ids = stream
        .events
        .iter()
        .filter(|event| event.id < MOST_IDS)
        .map(|event| event.id + 1);
    let ids = (ids.max().unwrap_or(0) as usize) << flag_bits;
    room.checked_sub(rows * ids)?;

    let mut entries = vec![Entry::default(); rows * ids];
    let mut strides = vec![0; rows * ids];
    let mut shared_key = None;
    for row in (0..rows).step_by(start_alignment as usize / 8) {
        let events = stream.events.iter().enumerate();
        let events = events.filter(|(_, event)| event.id < MOST_IDS);
        let forms = events.flat_map(|(class, event)| {
            (0..1 << flag_bits).map(move |flag| (class, event.id << flag_bits | flag))
        });
        for (class, id) in forms {
            let rehearsal = Rehearsal::new(
                (id, flag_bits),
                row as u64 * 8,
                start_alignment.max(rows as u32 * 8),
            );
            if let Some((key, entry, stride)) = rehearsal.event(plan, class)
                && *shared_key.get_or_insert(key) == key
            {
                let column = if key.id_bits == 0 { 0 } else { id as usize };
                entries[row * ids + column] = entry;
                strides[row * ids + column] = stride;
            }
        }
    }
    shared_key.map(|key| Table {
        key,
        ids,
        row_mask: rows - 1,
        has_varying_bodies: entries.iter().any(|entry| entry.varies),
        entries,
        strides,
    })
}

fn aligns_beyond(ops: &[Op], known: u32) -> bool {
    ops.iter().any(|op| match op {
        Op::Align(alignment) => *alignment > known,
        Op::Switch(switch) => switch.arms.iter().any(|arm| aligns_beyond(arm, known)),
        _ => false,
    })
}

/// A run of an event's operations that knows nothing of the data but the id. It gives up, with
/// `None`, where it would need more.
struct Rehearsal {
    /// Its lowest `flag_bits` are the flag.
    id: u64,
    flag_bits: u32,
    start: u64,
    offset: u64,
    /// `offset` is right modulo this.
    known_alignment: u32,
    steps: usize,
    order: Option<ByteOrder>,
    key: Key,
    /// Where the last part of `id` that was read is kept, with its value and its width.
    selector: Option<(Source, u64, u32)>,
    /// Where the flag ends, until the id has been read.
    flag_end: Option<u64>,
    time: (Place, u8),
}

impl Rehearsal {
    fn new((id, flag_bits): (u64, u32), start: u64, known_alignment: u32) -> Self {
        Self {
            id,
            flag_bits,
            start,
            offset: start,
            known_alignment,
            steps: 0,
            order: None,
            key: Key::default(),
            selector: None,
            flag_end: None,
            time: Default::default(),
        }
    }

    /// The event's key, entry and stride in bytes, which is 0 if its body varies.
    fn event(mut self, plan: &StreamPlan, class: usize) -> Option<(Key, Entry, u32)> {
        self.run(&plan.event_header)?;
        let header_bits = (self.offset - self.start).try_into().ok()?;
        self.run(&plan.event_context)?;
        let body = &plan.events[class].body;
        let before_body = (self.offset, self.key, self.time);
        let varies = self.run(body).is_none();
        if varies {
            (self.offset, self.key, self.time) = before_body;
        }
        let identified = match self.key.id_bits {
            0 => plan.events.len() == 1,
            width => self.id <= bits::mask(width) && self.flag_end.is_none(),
        };
        let entry = Entry {
            bits: (self.offset - self.start).try_into().ok()?,
            class: class.try_into().ok()?,
            header_bits,
            time: self.time.0,
            time_bits: self.time.1,
            varies,
        };
        let stride = bits::align(self.offset, plan.event_alignment) - self.start;
        let stride = match varies {
            true => ops::stand_alone(body, plan.shared_slots).then_some(0)?,
            false => stride
                .is_multiple_of(8)
                .then_some(u32::try_from(stride).ok()? / 8)?,
        };
        identified.then_some((self.key, entry, stride))
    }

    fn run(&mut self, ops: &[Op]) -> Option<()> {
        for op in ops {
            self.steps += 1;
            match op {
                _ if self.steps > MOST_STEPS || self.offset > u32::MAX.into() => return None,
                Op::Align(alignment) if *alignment <= self.known_alignment => {
                    self.offset = bits::align(self.offset, *alignment);
                }
                Op::Skip(bits) => self.offset += u64::from(u32::try_from(*bits).ok()?),
                Op::Read(read) => self.read(read)?,
                Op::Switch(switch) if switch.ranges.len() <= MOST_STEPS => {
                    let (source, raw, width) =
                        self.selector.filter(|it| it.0 == switch.selector)?;
                    self.run(switch.arm(source.kept(raw, width))?)?;
                }
                _ => return None,
            }
        }
        Some(())
    }

    fn read(&mut self, read: &Read) -> Option<()> {
        match read.role {
            Some(Role::EventId) if self.key.id_bits == 0 => {
                (self.key.id, self.key.id_bits) = (self.place(read)?, read.bits);
                let raw = self.id & bits::mask(read.bits);
                self.selector = read.keep.map(|it| (it, raw, read.bits));
                if self.flag_bits > 0 {
                    (read.bits == self.flag_bits && !self.key.big_endian).then_some(())?;
                    self.flag_end = Some(self.offset + u64::from(read.bits));
                }
            }
            Some(Role::EventId) if self.flag_end == Some(self.offset) => {
                self.place(read)?;
                (self.key.id_bits, self.flag_end) = (self.flag_bits + read.bits, None);
                (u32::from(self.key.id.shift) + self.key.id_bits <= 64).then_some(())?;
                let raw = self.id >> self.flag_bits;
                self.selector = read.keep.map(|it| (it, raw, read.bits));
            }
            Some(Role::Timestamp) if self.time.1 == 0 => {
                self.time = (self.place(read)?, read.bits.try_into().ok()?);
            }
            Some(_) => return None,
            None => {}
        }
        self.offset += u64::from(read.bits);
        Some(())
    }

    fn place(&mut self, read: &Read) -> Option<Place> {
        let lead = (self.offset % 8) as u32;
        let spare = 64_u32.checked_sub(lead + read.bits)?;
        self.key.big_endian = read.order == ByteOrder::Big;
        let place = Place {
            byte: ((self.offset - self.start) / 8).try_into().ok()?,
            shift: if self.key.big_endian { spare } else { lead } as u8,
        };
        (*self.order.get_or_insert(read.order) == read.order).then_some(place)
    }
}

#[cfg(test)]
mod tests {
    use crate::{Decoder, Metadata};

    #[test]
    fn both_forms_of_a_flagged_header_are_in_the_table_with_their_own_times() {
        let form = |bits| {
            format!("struct {{ u4 id; integer {{ size = {bits}; align = 1; }} timestamp; }}")
        };
        let text = format!(
            "typealias integer {{ size = 4; align = 1; }} := u4;
             trace {{ major = 1; minor = 8; byte_order = le; }};
             stream {{ event.header := struct {{
                 enum : integer {{ size = 1; align = 1; }} {{ near, far }} id;
                 variant <id> {{ {} near; {} far; }} v;
             }} align(16); }};
             event {{ name = a; id = 0; }};
             event {{ name = b; id = 1; fields := struct {{ integer {{ size = 16; }} n; }}; }};",
            form(11),
            form(27)
        );
        let decoder = Decoder::new(Metadata::from_tsdl(&text).unwrap().into()).unwrap();
        assert_eq!(decoder.plan.streams[0].table.strides, [2, 4, 4, 6]);

        // A near `a`, a far `b`, a near `b` whose time wraps, and a far `a`.
        let words: [u16; 8] = [5 << 5, 2000 << 5 | 3, 1, 7, 1 << 5 | 2, 7, 1, 9];
        let packet = words.map(u16::to_le_bytes).concat();
        let envelope = decoder.envelope(&packet).unwrap();
        let events = decoder.events(&packet, &envelope, 0).unwrap();
        let found = events.map(|it| it.map(|it| (it.class_index(), it.clock())).unwrap());
        assert_eq!(
            Vec::from_iter(found),
            [(0, 5), (1, 4048), (1, 4097), (0, 9 << 11)]
        );
    }
}
