//! What a field holds.

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};

use hwtrace_query::{BigInt, Type};
use num_traits::ToPrimitive;

use crate::figures;

/// The value of a field. Its [`Type`] has its labels and its base.
#[derive(Clone, Debug, Default)]
pub enum Value {
    /// The event lacks the field, or its value is not known.
    #[default]
    Absent,
    /// An unsigned integer of up to 64 bits, or a duration in nanoseconds.
    Unsigned(u64),
    /// A signed integer of up to 64 bits.
    Signed(i64),
    /// An integer whose field has over 64 bits.
    Wide(Box<BigInt>),
    /// A floating-point number.
    Float(f64),
    /// Text.
    Text(Box<str>),
    /// The elements of an array.
    List(Box<[Value]>),
}

impl Value {
    /// The number in an integer of up to 64 bits.
    #[inline]
    pub fn integer(&self) -> Option<i128> {
        match *self {
            Self::Unsigned(number) => Some(number.into()),
            Self::Signed(number) => Some(number.into()),
            _ => None,
        }
    }

    /// The number in an integer of any width.
    pub fn big_integer(&self) -> Option<BigInt> {
        match self {
            Self::Wide(number) => Some(BigInt::clone(number)),
            _ => self.integer().map(BigInt::from),
        }
    }

    /// Any number, rounded.
    #[inline]
    pub fn float(&self) -> Option<f64> {
        match self {
            Self::Unsigned(number) => Some(*number as f64),
            Self::Signed(number) => Some(*number as f64),
            Self::Wide(number) => number.to_f64(),
            Self::Float(number) => Some(*number),
            _ => None,
        }
    }

    /// The first of the type's labels that the value has.
    pub fn label<'t>(&self, ty: &'t Type) -> Option<&'t str> {
        let (Type::Integer { labels, .. }, number) = (ty, self.integer()?) else {
            return None;
        };
        let mut labels = labels.iter();
        let label = labels.find(|label| label.values.iter().any(|it| it.contains(&number)));
        label.map(|label| label.name.as_str())
    }

    /// Its label, or else its digits in the type's base. Text is as the device sent it.
    pub fn show(&self, ty: &Type) -> String {
        if let Some(label) = self.label(ty) {
            return label.to_owned();
        }
        match (self, ty) {
            (Self::Absent, _) => "unknown".into(),
            (Self::Text(text), _) => text.to_string(),
            (Self::Float(number), Type::Float { bits: ..=32 }) => (*number as f32).to_string(),
            (Self::Float(number), _) => number.to_string(),
            (Self::Unsigned(nanoseconds), Type::Duration) => figures::duration(*nanoseconds),
            (Self::List(elements), _) => {
                let elements: Vec<_> = elements.iter().map(|it| it.show(ty)).collect();
                format!("[{}]", elements.join(", "))
            }
            (Self::Unsigned(_) | Self::Signed(_) | Self::Wide(_), _) => {
                let number = self.big_integer().unwrap_or_default();
                match ty {
                    Type::Integer { radix: 16, .. } => format!("{number:#x}"),
                    Type::Integer { radix: 8, .. } => format!("{number:#o}"),
                    Type::Integer { radix: 2, .. } => format!("{number:#b}"),
                    _ => number.to_string(),
                }
            }
        }
    }

    /// Becomes a copy of `other`. Most fields are unsigned, and those need only their number copied.
    #[inline(always)]
    pub(crate) fn assign(&mut self, other: &Self) {
        match (self, other) {
            (Self::Unsigned(own), Self::Unsigned(other)) => *own = *other,
            (own, other) => *own = other.clone(),
        }
    }

    /// Roughly the memory that it holds beside itself.
    #[inline]
    pub(crate) fn heap_bytes(&self) -> usize {
        match self {
            Self::Wide(number) => size_of::<BigInt>() + number.bits() as usize / 8,
            Self::Text(text) => text.len(),
            Self::List(elements) => {
                let within: usize = elements.iter().map(Self::heap_bytes).sum();
                size_of_val(&**elements) + within
            }
            _ => 0,
        }
    }

    fn rank(&self) -> u8 {
        match self {
            Self::Unsigned(_) | Self::Signed(_) | Self::Wide(_) => 0,
            Self::Float(_) => 1,
            Self::Text(_) => 2,
            Self::List(_) => 3,
            Self::Absent => 4,
        }
    }
}

/// A total order, so that values can be keys: integers, floats, texts, lists, and then `Absent`.
impl Ord for Value {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Unsigned(a), Self::Unsigned(b)) => a.cmp(b),
            _ => self.cmp_rarer(other),
        }
    }
}

impl Value {
    fn cmp_rarer(&self, other: &Self) -> Ordering {
        if let Some((a, b)) = self.integer().zip(other.integer()) {
            return a.cmp(&b);
        }
        match (self, other) {
            (Self::Float(a), Self::Float(b)) => a.total_cmp(b),
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::List(a), Self::List(b)) => a.cmp(b),
            _ => (self.rank(), self.big_integer()).cmp(&(other.rank(), other.big_integer())),
        }
    }
}

impl PartialOrd for Value {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Value {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Value {}

impl Hash for Value {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Absent => {}
            Self::Unsigned(number) => number.hash(state),
            Self::Signed(number) => number.cast_unsigned().hash(state),
            // A small one equals an `Unsigned` or a `Signed`, so it must hash as that does.
            Self::Wide(number) => match number.to_i64() {
                Some(small) => small.cast_unsigned().hash(state),
                None => number.iter_u64_digits().fold(0, |a, b| a ^ b).hash(state),
            },
            Self::Float(number) => number.to_bits().hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(elements) => elements.hash(state),
        }
    }
}
