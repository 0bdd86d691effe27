//! What CTF 1.8 makes of the types that only CTF 2 has.

use std::ops::RangeInclusive;

use super::names;
use crate::{Encoding, Enumeration, FieldType, Integer, Mapping, Variant, bits};

/// What a type has that CTF 1.8 cannot say, if anything. Its parts are not looked at.
pub(super) fn unsayable(ty: &FieldType) -> Option<&'static str> {
    let is_wide = |encoding: Encoding| encoding.unit_bytes() > 1;
    let (variable, reversed, wide_text) = match (ty, ty.integer()) {
        (FieldType::WideInteger(integer), _) | (_, Some(integer)) => (
            integer.variable_length,
            integer.reversed_bits,
            integer.encoding.is_some_and(is_wide),
        ),
        (FieldType::Float(float), _) => (false, float.reversed_bits, false),
        (FieldType::String(encoding), _) => (false, false, is_wide(*encoding)),
        (FieldType::Array(array), _) if ty.alignment() > array.element.alignment() => {
            return Some("arrays that are aligned beyond their elements");
        }
        _ => return None,
    };
    let features = [
        (variable, "variable-length integers"),
        (reversed, "reversed bits"),
        (wide_text, "text in UTF-16 or UTF-32"),
    ];
    features
        .into_iter()
        .find_map(|(present, feature)| present.then_some(feature))
}

/// Makes a plain `selector` an enumeration with one label for each choice of `variant`, spelled as
/// an identifier. A choice that the selector cannot make has no ranges.
pub(super) fn label_choices(variant: &Variant, selector: Integer) -> Enumeration {
    let (least, most) = match i128::from(bits::mask(selector.bits)) {
        top if selector.signed => (-(top / 2) - 1, top / 2),
        top => (0, top),
    };
    let mut mappings: Vec<Mapping> = Vec::new();
    for (index, choice) in variant.choices.iter().enumerate() {
        let clipped = choice
            .ranges
            .iter()
            .map(|range| least.max(*range.start())..=most.min(*range.end()));
        mappings.push(Mapping {
            label: names::escape(&choice.field.name).unwrap_or_else(|_| format!("option_{index}")),
            ranges: match mappings.first().filter(|_| variant.is_optional) {
                Some(present) => gaps(present.ranges.clone(), least, most),
                None => clipped.filter(|range| !range.is_empty()).collect(),
            },
        });
    }
    Enumeration::new(selector, mappings)
}

/// The values from `least` to `most` that lie in none of `ranges`.
fn gaps(
    mut ranges: Vec<RangeInclusive<i128>>,
    least: i128,
    most: i128,
) -> Vec<RangeInclusive<i128>> {
    ranges.sort_by_key(|range| *range.start());
    let (mut gaps, mut next) = (Vec::new(), least);
    for range in ranges {
        gaps.push(next..=range.start() - 1);
        next = next.max(range.end() + 1);
    }
    gaps.push(next..=most);
    gaps.retain(|gap| !gap.is_empty());
    gaps
}
