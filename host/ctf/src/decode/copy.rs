//! Copies fields bit for bit to another place, where their padding may differ.

use super::link::NodeId;
use super::{Cause, FieldReader};
use crate::{ByteOrder, Field, FieldType, Integer, Scope, bits};

/// Bits that are being written. What is passed over is zero.
#[derive(Debug, Default)]
pub(crate) struct BitWriter {
    pub bytes: Vec<u8>,
    /// In bits.
    pub offset: u64,
}

impl BitWriter {
    /// Goes on, or back to before an alignment to whole bytes.
    #[inline]
    pub fn move_to(&mut self, offset: u64) {
        self.offset = offset;
        self.bytes.resize(offset.div_ceil(8) as usize, 0);
    }

    #[inline]
    pub fn align(&mut self, alignment: u32) {
        self.move_to(bits::align(self.offset, alignment));
    }

    /// Appends bytes at a byte boundary.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.offset += 8 * bytes.len() as u64;
    }

    /// Appends the low `width` bits of `value`, which has no others.
    #[inline]
    pub fn integer(&mut self, width: u32, order: ByteOrder, value: u64) {
        let (lead, end) = ((self.offset % 8) as u32, self.offset + u64::from(width));
        let last = self.bytes.pop_if(|_| lead > 0).unwrap_or(0);
        let mut word = match order {
            ByteOrder::Little => (u128::from(value) << lead).to_le_bytes(),
            ByteOrder::Big => (u128::from(value) << (128 - lead - width)).to_be_bytes(),
        };
        word[0] |= last;
        self.bytes.extend_from_slice(&word);
        self.move_to(end);
    }
}

impl<'a> FieldReader<'a> {
    /// Reads a scope as [`FieldReader::scope`] does, and appends the members that are `wanted`.
    #[inline]
    pub fn copy_scope(
        &mut self,
        scope: Scope,
        event: usize,
        wanted: impl Fn(&Field) -> bool,
        out: &mut BitWriter,
    ) -> Result<(), Cause> {
        let Some((root, first)) = self.content.root(scope, event) else {
            return Ok(());
        };
        self.cursor.align(root.alignment())?;
        for (node, field) in (first..).zip(root.fields()) {
            match wanted(field) {
                true => self.copy(node, &field.ty, out)?,
                false => self.value(node, &field.ty, &mut ())?,
            }
        }
        Ok(())
    }

    fn copy(&mut self, node: NodeId, ty: &'a FieldType, out: &mut BitWriter) -> Result<(), Cause> {
        self.cursor.align(ty.alignment())?;
        out.align(ty.alignment());
        let (start, first) = (self.cursor.offset, self.nodes[node].first_part);
        let order = match ty {
            FieldType::Struct(structure) => {
                let mut members = (first..).zip(structure.fields());
                return members.try_for_each(|(node, field)| self.copy(node, &field.ty, out));
            }
            FieldType::Variant(variant) => {
                let index = self.choose(node, variant)?;
                return self.copy(first + index, &variant.choices[index].field.ty, out);
            }
            FieldType::Array(array) if !is_byte(&array.element) => {
                for _ in 0..self.length(node, array) {
                    let start = self.cursor.offset;
                    self.copy(first, &array.element, out)?;
                    self.count_if_empty(start)?;
                }
                return Ok(());
            }
            FieldType::Float(float) => float.byte_order,
            FieldType::WideInteger(integer) => integer.byte_order,
            _ => ty.integer().and_then(|integer| integer.byte_order),
        };
        self.value(node, ty, &mut ())?;
        let (bytes, end) = (self.cursor.bytes, self.cursor.offset);
        // Only a number of fixed length can lie off the byte boundaries.
        if (start | end | out.offset).is_multiple_of(8) {
            out.bytes(&bytes[(start / 8) as usize..(end / 8) as usize]);
        } else {
            let order = order.unwrap_or(self.byte_order);
            for offset in (start..end).step_by(64) {
                let width = (end - offset).min(64) as u32;
                out.integer(width, order, bits::extract(bytes, offset, width, order));
            }
        }
        Ok(())
    }
}

fn is_byte(ty: &FieldType) -> bool {
    matches!(
        ty,
        FieldType::Integer(Integer {
            bits: 8,
            alignment: 8,
            ..
        })
    )
}
