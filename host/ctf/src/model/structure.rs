//! Structures, which work out their layout once, when they are made.

use super::{Array, Enumeration, Field, FieldType, Integer, Role};
use crate::bits;

/// Named fields, one after another, with no padding after the last.
///
/// To change one, make another from its [`fields`](Struct::fields) and
/// [`alignment`](Struct::alignment).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Struct {
    fields: Vec<Field>,
    alignment: u32,
    fixed_bits: Option<u64>,
    /// Whether it always ends on a byte boundary if it begins on one.
    whole_bytes: bool,
    /// Indices into `fields`, in the order of their names.
    by_name: Vec<usize>,
}

impl Struct {
    /// A structure that is aligned like its most demanding field.
    pub fn new(fields: Vec<Field>) -> Self {
        Self::aligned(fields, 1)
    }

    /// A structure that is aligned to at least `alignment` bits.
    ///
    /// An integer of 24, 40, 48 or 56 bits becomes bit-packed where that does not move it, because
    /// Babeltrace 1.5 aborts on one that is declared byte-aligned.
    pub fn aligned(mut fields: Vec<Field>, alignment: u32) -> Self {
        let alignments = fields.iter().map(|field| field.ty.alignment());
        let alignment = alignments.fold(alignment, u32::max);
        pack_odd_integers(&mut fields, alignment);
        let fixed_bits = fields.iter().try_fold(0_u64, |end, field| {
            end.checked_next_multiple_of(field.ty.alignment().into())?
                .checked_add(field.ty.fixed_bits()?)
        });
        let mut end = Phase::aligned(alignment.max(8));
        for field in &fields {
            end.align(field.ty.alignment());
            end.pass(&field.ty);
        }
        let mut by_name: Vec<usize> = (0..fields.len()).collect();
        by_name.sort_by_key(|&index| &fields[index].name);
        Self {
            fields,
            alignment,
            fixed_bits,
            whole_bytes: end.is_byte_boundary(),
            by_name,
        }
    }

    /// The members, in order.
    pub fn fields(&self) -> &[Field] {
        &self.fields
    }

    /// The position among [`fields`](Struct::fields) of the one with this name.
    pub fn index_of(&self, name: &str) -> Option<usize> {
        let found = self
            .by_name
            .binary_search_by_key(&name, |&index| &self.fields[index].name);
        found.ok().map(|rank| self.by_name[rank])
    }

    /// The member with this name.
    pub fn field(&self, name: &str) -> Option<&Field> {
        self.index_of(name).map(|index| &self.fields[index])
    }

    /// The first member with this role.
    pub fn field_with_role(&self, role: Role) -> Option<&Field> {
        self.fields.iter().find(|field| field.role == Some(role))
    }

    /// Whether any field within it, however deep, has a role that is `wanted`.
    pub(crate) fn has_role(&self, wanted: &impl Fn(Role) -> bool) -> bool {
        fn within(ty: &FieldType, role: Option<Role>, wanted: &impl Fn(Role) -> bool) -> bool {
            role.is_some_and(wanted) || ty.parts().any(|(ty, role)| within(ty, role, wanted))
        }
        let mut fields = self.fields.iter();
        fields.any(|field| within(&field.ty, field.role, wanted))
    }

    /// In bits from the packet's start.
    pub fn alignment(&self) -> u32 {
        self.alignment
    }

    /// The size from an aligned start to the last field's last bit, if it never varies.
    pub fn fixed_bits(&self) -> Option<u64> {
        self.fixed_bits
    }
}

/// What is known of an offset whatever the data: it is `past` bits past a multiple of `modulus`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Phase {
    modulus: u32,
    past: u64,
}

impl Phase {
    pub fn aligned(modulus: u32) -> Self {
        Self { modulus, past: 0 }
    }

    /// Aligns the offset, and returns the padding if that is known.
    pub fn align(&mut self, alignment: u32) -> Option<u64> {
        if alignment > self.modulus {
            *self = Self::aligned(alignment);
            return None;
        }
        let padding = bits::align(self.past, alignment) - self.past;
        self.advance(padding);
        Some(padding)
    }

    pub fn advance(&mut self, bits: u64) {
        self.past = self.past.wrapping_add(bits) & u64::from(self.modulus.saturating_sub(1));
    }

    /// Moves past a field of type `ty`, from its aligned start.
    pub fn pass(&mut self, ty: &FieldType) {
        match ty.fixed_bits() {
            Some(bits) => self.advance(bits),
            None if self.is_byte_boundary() && whole_bytes(ty) => *self = Self::aligned(8),
            None => *self = Self::aligned(1),
        }
    }

    fn is_byte_boundary(self) -> bool {
        self.modulus >= 8 && self.past.is_multiple_of(8)
    }
}

/// Whether a field that begins on a byte boundary is known to end on one.
fn whole_bytes(ty: &FieldType) -> bool {
    // Not recursive: options that are variants could be shared, and multiply the work.
    let simple = |ty: &FieldType| match ty {
        FieldType::String(_) => true,
        _ if ty.integer().is_some_and(|integer| integer.variable_length) => true,
        FieldType::Struct(structure) => structure.whole_bytes,
        _ => ty.fixed_bits().is_some_and(|bits| bits.is_multiple_of(8)),
    };
    match ty {
        FieldType::Array(array) => whole_bytes(&array.element),
        FieldType::Variant(variant) => variant
            .choices
            .iter()
            .all(|choice| simple(&choice.field.ty)),
        _ => simple(ty),
    }
}

fn pack_odd_integers(fields: &mut [Field], alignment: u32) {
    let mut phase = Phase::aligned(alignment);
    for field in fields {
        if phase.align(field.ty.alignment()) == Some(0)
            && let Some(packed) = packed(&field.ty)
        {
            field.ty = packed;
        }
        phase.pass(&field.ty);
    }
}

/// The bit-packed twin of an odd integer, or of an array of them with no gaps.
fn packed(ty: &FieldType) -> Option<FieldType> {
    let pack = |integer: Integer| integer.is_odd_bytes().then(|| integer.aligned(1));
    match ty {
        FieldType::Integer(integer) => Some(pack(*integer)?.into()),
        FieldType::Enum(labelled) => {
            Some(Enumeration::new(pack(labelled.integer)?, labelled.mappings.clone()).into())
        }
        FieldType::Array(array) if ty.alignment() == 8 => {
            let element = packed(&array.element)?;
            Some(
                Array {
                    element,
                    ..Array::clone(array)
                }
                .into(),
            )
        }
        _ => None,
    }
}
