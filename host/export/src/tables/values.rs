//! One column: its Parquet type, and the cells that wait for the next row group.

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use parquet::basic::{LogicalType, Repetition, Type as Physical};
use parquet::column::writer::ColumnWriter;
use parquet::data_type::ByteArray;
use parquet::file::writer::SerializedColumnWriter;
use parquet::schema::types::Type;

use crate::cell::{Cell, Kind};
use crate::columns::{Column, Shape};
use crate::error::Result;
use crate::json;

/// An integer is signed wherever that holds it, so that SQL can subtract it. One of over 64 bits is
/// text, since no number that all readers share would hold it.
pub fn declare(column: &Column) -> Result<Arc<Type>> {
    let (physical, logical) = match column.kind {
        Kind::Integer { bits, signed } => match bits + u32::from(!signed) {
            ..=32 => (Physical::INT32, None),
            33..=64 => (Physical::INT64, None),
            _ => (Physical::INT64, Some(LogicalType::integer(64, false))),
        },
        Kind::Boolean => (Physical::BOOLEAN, None),
        Kind::Single => (Physical::FLOAT, None),
        Kind::Double => (Physical::DOUBLE, None),
        Kind::Text | Kind::Wide { .. } => (Physical::BYTE_ARRAY, Some(LogicalType::String)),
        Kind::Blob => (Physical::BYTE_ARRAY, None),
        Kind::Nested => (Physical::BYTE_ARRAY, Some(LogicalType::Json)),
    };
    let leaf = |name, repetition| {
        let leaf = Type::primitive_type_builder(name, physical).with_logical_type(logical.clone());
        leaf.with_repetition(repetition).build().map(Arc::new)
    };
    let group = |name, repetition, logical, member| {
        let group = Type::group_type_builder(name).with_fields(vec![member]);
        let group = group.with_repetition(repetition).with_logical_type(logical);
        group.build().map(Arc::new)
    };
    let name = column.name.as_str();
    Ok(match column.shape {
        Shape::One => leaf(name, Repetition::REQUIRED)?,
        Shape::Optional => leaf(name, Repetition::OPTIONAL)?,
        Shape::List => {
            let element = leaf("element", Repetition::REQUIRED)?;
            let list = group("list", Repetition::REPEATED, None, element)?;
            group(name, Repetition::REQUIRED, Some(LogicalType::List), list)?
        }
    })
}

/// What pandas reads to learn its own types, if it needs any.
pub fn pandas_metadata(columns: &[Column]) -> Option<String> {
    let describe = |column: &Column| {
        let (name, ty) = (&column.name, pandas_type(column)?);
        Some(serde_json::json!({
            "name": name, "field_name": name, "metadata": null,
            "pandas_type": ty.to_lowercase(), "numpy_type": ty,
        }))
    };
    let columns: Vec<_> = columns.iter().filter_map(describe).collect();
    let text = serde_json::json!({ "columns": columns, "index_columns": [], "column_indexes": [] });
    (!columns.is_empty()).then(|| text.to_string())
}

/// What pandas must be told of a column. By itself it makes floats of integers that have nulls.
fn pandas_type(column: &Column) -> Option<&'static str> {
    match (column.shape, column.kind) {
        (
            Shape::Optional,
            Kind::Integer {
                bits: 64,
                signed: false,
            },
        ) => Some("UInt64"),
        (Shape::Optional, Kind::Integer { .. }) => Some("Int64"),
        _ => None,
    }
}

pub struct Values {
    kind: Kind,
    shape: Shape,
    /// The bits of each number, or where each value ends in `bytes`.
    pub words: Vec<i64>,
    pub bytes: Vec<u8>,
    /// Parquet's definition levels: 0 stands for a null or an empty list, and 1 for a value.
    pub is_present: Vec<i16>,
    /// Its repetition levels: 0 begins a row, and 1 goes on with its list.
    pub continues: Vec<i16>,
}

impl Values {
    pub fn new(column: &Column) -> Self {
        Self {
            kind: column.kind,
            shape: column.shape,
            words: Vec::new(),
            bytes: Vec::new(),
            is_present: Vec::new(),
            continues: Vec::new(),
        }
    }

    /// Returns about how many bytes it has grown by.
    #[inline(always)]
    pub fn push(&mut self, cell: &Cell) -> usize {
        // A signed column takes counts of cycles and of losses, which no sound trace has so large.
        let is_null = || match *cell {
            Cell::Unsigned(count) => self.kind == Kind::SIGNED && count > i64::MAX as u64,
            _ => matches!(cell, Cell::Null),
        };
        match self.shape {
            Shape::One => self.push_value(cell),
            Shape::Optional if is_null() => {
                self.is_present.push(0);
                size_of::<i16>()
            }
            Shape::Optional => {
                self.is_present.push(1);
                size_of::<i16>() + self.push_value(cell)
            }
            Shape::List => self.push_list(cell),
        }
    }

    fn push_list(&mut self, cell: &Cell) -> usize {
        let (start, mut grown) = (self.continues.len(), 0);
        if let Cell::Nested(array) = cell {
            for (index, element) in array.elements().into_iter().flatten().enumerate() {
                self.is_present.push(1);
                self.continues.push((index > 0).into());
                grown += self.push_value(&element);
            }
        }
        if self.continues.len() == start {
            self.is_present.push(0);
            self.continues.push(0);
        }
        grown + 2 * size_of::<i16>() * (self.continues.len() - start)
    }

    #[inline(always)]
    fn push_value(&mut self, cell: &Cell) -> usize {
        let before = self.bytes.len();
        let word = match *cell {
            _ if self.kind == Kind::Nested => {
                json::cell(&mut self.bytes, cell);
                self.bytes.len() as i64
            }
            Cell::Unsigned(number) | Cell::Address(number) => number.cast_signed(),
            Cell::Signed(number) => number,
            Cell::Boolean(truth) => truth.into(),
            Cell::Single(number) => number.to_bits().into(),
            Cell::Double(number) => number.to_bits().cast_signed(),
            Cell::Text(ref text) => self.push_bytes(text.as_bytes()),
            Cell::Blob(bytes) => self.push_bytes(bytes),
            Cell::Wide(..) => {
                json::hexadecimal(&mut self.bytes, cell);
                self.bytes.len() as i64
            }
            Cell::Null | Cell::Nested(_) | Cell::List(..) => self.push_bytes(&[]),
        };
        self.words.push(word);
        size_of::<i64>() + self.bytes.len() - before
    }

    #[inline]
    fn push_bytes(&mut self, bytes: &[u8]) -> i64 {
        self.bytes.extend_from_slice(bytes);
        self.bytes.len() as i64
    }

    pub fn drain_into(&mut self, writer: &mut SerializedColumnWriter) -> Result<()> {
        fn convert<T>(words: Vec<i64>, each: impl FnMut(i64) -> T) -> Vec<T> {
            words.into_iter().map(each).collect()
        }
        let (words, bytes) = (mem::take(&mut self.words), mem::take(&mut self.bytes));
        let levels = [&mut self.is_present, &mut self.continues].map(mem::take);
        let [defined, repeated] =
            (levels.each_ref()).map(|levels| Some(&levels[..]).filter(|levels| !levels.is_empty()));
        match writer.untyped() {
            ColumnWriter::Int64ColumnWriter(out) => out.write_batch(&words, defined, repeated),
            ColumnWriter::Int32ColumnWriter(out) => {
                out.write_batch(&convert(words, |word| word as i32), defined, repeated)
            }
            ColumnWriter::BoolColumnWriter(out) => {
                out.write_batch(&convert(words, |word| word != 0), defined, repeated)
            }
            ColumnWriter::FloatColumnWriter(out) => {
                let numbers = convert(words, |word| f32::from_bits(word as u32));
                out.write_batch(&numbers, defined, repeated)
            }
            ColumnWriter::DoubleColumnWriter(out) => {
                let numbers = convert(words, |word| f64::from_bits(word.cast_unsigned()));
                out.write_batch(&numbers, defined, repeated)
            }
            ColumnWriter::ByteArrayColumnWriter(out) => {
                let (bytes, mut start) = (Bytes::from(bytes), 0);
                let slice = |end| bytes.slice(mem::replace(&mut start, end)..end).into();
                let values: Vec<ByteArray> =
                    words.iter().map(|&end| end as usize).map(slice).collect();
                out.write_batch(&values, defined, repeated)
            }
            _ => unreachable!("`declare` uses no other type"),
        }?;
        Ok(())
    }
}
