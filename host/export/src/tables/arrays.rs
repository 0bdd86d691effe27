//! One column as an Arrow array, of the type that Parquet's readers give it.

use std::sync::Arc;

use arrow_array::builder::make_view;
use arrow_array::types::{Float32Type, Float64Type, Int32Type, Int64Type, UInt64Type};
use arrow_array::{
    ArrayRef, ArrowPrimitiveType, BinaryViewArray, BooleanArray, ListArray, PrimitiveArray,
};
use arrow_buffer::{NullBuffer, OffsetBuffer};
use arrow_schema::{ArrowError, DataType, Field};

use super::values::Values;
use crate::cell::Kind;
use crate::columns::{Column, Shape};

pub fn declare(column: &Column) -> Field {
    let ty = match column.shape {
        Shape::List => DataType::List(element(column.kind)),
        _ => data_type(column.kind),
    };
    Field::new(&column.name, ty, column.shape == Shape::Optional)
}

fn element(kind: Kind) -> Arc<Field> {
    Field::new("element", data_type(kind), false).into()
}

fn data_type(kind: Kind) -> DataType {
    match kind {
        Kind::Integer { bits, signed } => match bits + u32::from(!signed) {
            ..=32 => DataType::Int32,
            33..=64 => DataType::Int64,
            _ => DataType::UInt64,
        },
        Kind::Boolean => DataType::Boolean,
        Kind::Single => DataType::Float32,
        Kind::Double => DataType::Float64,
        Kind::Text | Kind::Wide { .. } | Kind::Nested => DataType::Utf8View,
        Kind::Blob => DataType::BinaryView,
    }
}

pub fn array(column: &Column, values: Values) -> Result<ArrayRef, ArrowError> {
    let Values {
        words,
        bytes,
        is_present,
        continues,
        ..
    } = values;
    let ty = data_type(column.kind);
    if column.shape == Shape::List {
        let mut lengths = Vec::new();
        for (&is_present, &continues) in is_present.iter().zip(&continues) {
            let before = lengths.pop_if(|_| continues == 1).unwrap_or(0);
            lengths.push(before + usize::from(is_present == 1));
        }
        let (offsets, elements) = (
            OffsetBuffer::from_lengths(lengths),
            leaves(&ty, words, bytes, None)?,
        );
        return Ok(Arc::new(ListArray::try_new(
            element(column.kind),
            offsets,
            elements,
            None,
        )?));
    }
    if is_present.len() <= words.len() {
        return leaves(&ty, words, bytes, None);
    }
    // A null repeats the word before it, which for a text makes it an empty one.
    let (mut words, mut last) = (words.into_iter(), 0);
    let spread = is_present.iter().map(|&is_present| {
        last = (is_present == 1)
            .then(|| words.next())
            .flatten()
            .unwrap_or(last);
        last
    });
    let nulls = is_present.iter().map(|&it| it == 1).collect();
    leaves(&ty, spread.collect(), bytes, Some(nulls))
}

fn leaves(
    ty: &DataType,
    words: Vec<i64>,
    bytes: Vec<u8>,
    nulls: Option<NullBuffer>,
) -> Result<ArrayRef, ArrowError> {
    Ok(match ty {
        DataType::Int32 => numbers::<Int32Type>(words, nulls, |it| it as i32),
        DataType::Int64 => numbers::<Int64Type>(words, nulls, |it| it),
        DataType::UInt64 => numbers::<UInt64Type>(words, nulls, i64::cast_unsigned),
        DataType::Float32 => numbers::<Float32Type>(words, nulls, |it| f32::from_bits(it as u32)),
        DataType::Float64 => {
            numbers::<Float64Type>(words, nulls, |it| f64::from_bits(it.cast_unsigned()))
        }
        DataType::Boolean => Arc::new(BooleanArray::new(
            words.iter().map(|&it| it != 0).collect(),
            nulls,
        )),
        DataType::BinaryView => Arc::new(views(&words, bytes, nulls)?),
        _ => Arc::new(views(&words, bytes, nulls)?.to_string_view()?),
    })
}

fn numbers<T: ArrowPrimitiveType>(
    words: Vec<i64>,
    nulls: Option<NullBuffer>,
    convert: impl Fn(i64) -> T::Native,
) -> ArrayRef {
    let numbers = Vec::from_iter(words.into_iter().map(convert));
    Arc::new(PrimitiveArray::<T>::new(numbers.into(), nulls))
}

fn views(
    ends: &[i64],
    bytes: Vec<u8>,
    nulls: Option<NullBuffer>,
) -> Result<BinaryViewArray, ArrowError> {
    let mut start = 0;
    let view = |&end: &i64| {
        let begin = std::mem::replace(&mut start, end as usize);
        make_view(&bytes[begin..start], 0, begin as u32)
    };
    let views = Vec::from_iter(ends.iter().map(view));
    BinaryViewArray::try_new(views.into(), vec![bytes.into()], nulls)
}
