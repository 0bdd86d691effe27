//! GNU/C bitfields, as plain integers.
//!
//! A bitfield follows the member before it, unless it would then cross the end of a unit: it then
//! begins the next. Units have the size of the bitfield's type, and are counted from the start of
//! the structure. After a member whose end is not known in advance, a bitfield begins a new unit.
//!
//! A gap becomes the next field's alignment where that says the same, and else a field of its own.

use crate::{Enumeration, Field, FieldType, Integer};

/// What `T name:width` declares.
#[derive(Clone, Copy)]
pub(super) struct BitField {
    pub unit: Integer,
    pub width: u32,
}

/// `ty`, which is an integer or an enumeration, stored in another way.
pub(super) fn stored_as(ty: &FieldType, integer: Integer) -> FieldType {
    match ty {
        FieldType::Enum(labelled) => Enumeration::new(integer, labelled.mappings.clone()).into(),
        _ => integer.into(),
    }
}

/// Lays out the members of a structure, and gives its fields and its alignment. A bitfield that
/// has no name only takes room. Fields of padding are nameless too.
pub(super) fn place(
    members: Vec<(Field, Option<BitField>)>,
    least_alignment: u32,
) -> (Vec<Field>, u32) {
    let alignments = members.iter().map(|(field, bits)| match bits {
        Some(_) if field.name.is_empty() => 1,
        Some(bits) => bits.unit.alignment,
        None => field.ty.alignment(),
    });
    let alignment = alignments.fold(least_alignment, u32::max);
    let mut layout = Layout {
        fields: Vec::with_capacity(members.len()),
        run: Some(Run::new(alignment)),
    };
    for (field, bits) in members {
        match bits {
            Some(bits) => layout.bit_field(field, bits),
            None => layout.plain(field),
        }
    }
    layout.pad_for(1);
    (layout.fields, alignment)
}

struct Layout {
    fields: Vec<Field>,
    /// `None` after a member whose end is not known in advance.
    run: Option<Run>,
}

/// Members whose offsets are known. They count bits from the first.
#[derive(Clone, Copy)]
struct Run {
    /// What the first is known to be aligned to.
    alignment: u32,
    /// Where the last field ends.
    end: u64,
    /// Where the next may begin, past any bitfields that have no name.
    free: u64,
}

impl Run {
    fn new(alignment: u32) -> Self {
        Self {
            alignment,
            end: 0,
            free: 0,
        }
    }

    /// Whether a field of this alignment needs no padding to keep clear of what has no name.
    fn clears(self, alignment: u32) -> bool {
        self.end
            .next_multiple_of(alignment.min(self.alignment).into())
            >= self.free
    }
}

impl Layout {
    fn plain(&mut self, field: Field) {
        let alignment = field.ty.alignment();
        self.pad_for(alignment);
        self.run = self
            .run
            .filter(|run| alignment <= run.alignment)
            .and_then(|run| {
                let end = run
                    .free
                    .next_multiple_of(alignment.into())
                    .checked_add(field.ty.fixed_bits()?)?;
                // Nothing that long is ever read, and the sums below must not overflow.
                (end < 1 << 62).then_some(Run {
                    end,
                    free: end,
                    ..run
                })
            });
        self.fields.push(field);
    }

    fn bit_field(&mut self, field: Field, BitField { unit, width }: BitField) {
        let narrow = Integer {
            bits: width,
            ..unit
        };
        let Some(run) = &mut self.run else {
            if width > 0 {
                let end = width.into();
                self.run = Some(Run {
                    end,
                    free: end,
                    ..Run::new(unit.alignment)
                });
                self.push(field, narrow);
            }
            return;
        };
        let unit_bits = u64::from(unit.bits);
        if width == 0 || run.free % unit_bits + u64::from(width) > unit_bits {
            run.free = run.free.next_multiple_of(unit_bits);
        }
        if field.name.is_empty() {
            run.free += u64::from(width);
            return;
        }
        let run = *run;
        let mut candidates = (0..=run.alignment.ilog2()).map(|power| narrow.aligned(1 << power));
        let placed = candidates.find(|integer| {
            run.end.next_multiple_of(integer.alignment.into()) == run.free
                && !integer.is_odd_bytes()
        });
        if placed.is_none() {
            self.pad_for(1);
        }
        let end = run.free + u64::from(width);
        self.run = Some(Run {
            end,
            free: end,
            ..run
        });
        self.push(field, placed.unwrap_or(narrow.aligned(1)));
    }

    fn push(&mut self, field: Field, integer: Integer) {
        let ty = stored_as(&field.ty, integer);
        self.fields.push(Field { ty, ..field });
    }

    /// Adds the padding that a field of this alignment needs, if any.
    fn pad_for(&mut self, alignment: u32) {
        if let Some(run) = self.run.as_mut().filter(|run| !run.clears(alignment)) {
            let gap = Integer::unsigned((run.free - run.end) as u32).aligned(1);
            self.fields
                .push(Field::new("", FieldType::opaque(gap).unwrap_or(gap.into())));
            run.end = run.free;
        }
    }
}
