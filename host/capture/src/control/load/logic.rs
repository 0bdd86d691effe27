//! A formula as the chip can have it: a sum of products of comparisons of 32-bit words.

use std::collections::{BTreeMap, BTreeSet};

use hwtrace_query::{BigInt, Operator};

/// No chip has nearly so many terms, and multiplying out stops here.
const MAX_PRODUCTS: usize = 256;

/// What one comparator does: whether some bits of a word equal a value, or exceed it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Comparison {
    pub word: u32,
    pub mask: u32,
    pub value: u32,
    pub is_order: bool,
}

/// It holds when each comparison has the outcome beside it.
pub type Product = BTreeMap<Comparison, bool>;

/// It holds when any product does. `None` has too many.
#[derive(Clone, Debug)]
pub struct Sum(pub Option<BTreeSet<Product>>);

/// An integer among the words.
#[derive(Clone, Copy)]
pub struct Number {
    pub place: u32,
    pub bits: u32,
    pub signed: bool,
}

impl Sum {
    pub fn constant(holds: bool) -> Self {
        Self(Some(holds.then(Product::new).into_iter().collect()))
    }

    /// All the `parts` hold if `is_all`, and otherwise any does.
    pub fn joined(is_all: bool, parts: impl IntoIterator<Item = Self>) -> Self {
        let join = |left: Self, right: Self| {
            let both = left.0.zip(right.0).map(|(left, right)| match is_all {
                true => (left.iter())
                    .flat_map(|a| right.iter().filter_map(move |b| product(a, b)))
                    .collect(),
                false => &left | &right,
            });
            Self(both.filter(|it: &BTreeSet<_>| it.len() <= MAX_PRODUCTS))
        };
        parts.into_iter().fold(Self::constant(is_all), join)
    }

    /// That `comparison` has this `outcome`.
    fn of(mut comparison: Comparison, mut outcome: bool) -> Self {
        let Comparison {
            mask,
            value,
            is_order,
            ..
        } = comparison;
        if is_order && value >= mask || !is_order && value & !mask != 0 {
            return Self::constant(!outcome);
        } else if mask == 0 {
            return Self::constant(outcome);
        }
        // One bit that must differ is one that must be equal, which can share a comparator.
        if mask.is_power_of_two() {
            let is_one = (is_order || value != 0) == outcome;
            comparison.value = if is_one { mask } else { 0 };
            (comparison.is_order, outcome) = (false, true);
        }
        Self(Some([Product::from([(comparison, outcome)])].into()))
    }
}

/// Both at once, unless they rule each other out. Equalities in one word become one.
fn product(left: &Product, right: &Product) -> Option<Product> {
    let mut both = left.clone();
    for (&comparison, &outcome) in right {
        let is_equality =
            |it: &Comparison, holds: bool| holds && !it.is_order && it.word == comparison.word;
        let other = both
            .iter()
            .find(|(it, holds)| is_equality(it, **holds))
            .map(|(it, _)| *it);
        let mut comparison = comparison;
        if let Some(other) = other.filter(|_| outcome && !comparison.is_order) {
            if (other.value ^ comparison.value) & other.mask & comparison.mask != 0 {
                return None;
            }
            both.remove(&other);
            comparison.mask |= other.mask;
            comparison.value |= other.value;
        }
        if both.insert(comparison, outcome) == Some(!outcome) {
            return None;
        }
    }
    Some(both)
}

impl Number {
    /// Each word that it lies in, the highest first, with the bits that `value` has there.
    pub fn pieces(self, value: &BigInt) -> impl Iterator<Item = (u32, u32)> + use<> {
        let placed: BigInt = (value & self.ones()) << (self.place % 32);
        let (first, digits) = (self.place / 32, placed.to_u32_digits().1);
        let words = (self.place % 32 + self.bits).div_ceil(32);
        (0..words)
            .rev()
            .map(move |it| (first + it, digits.get(it as usize).copied().unwrap_or(0)))
    }

    pub fn ones(self) -> BigInt {
        (BigInt::from(1) << self.bits) - 1
    }

    /// That its bits under `mask`, or all of it, compare so with `value`; or the opposite unless it `holds`.
    pub fn compared(
        self,
        mask: Option<&BigInt>,
        operator: Operator,
        value: &BigInt,
        holds: bool,
    ) -> Sum {
        match operator {
            Operator::Equal => self.equals(mask, value, holds),
            Operator::NotEqual => self.equals(mask, value, !holds),
            Operator::Greater => self.exceeds(mask, value, holds),
            Operator::LessOrEqual => self.exceeds(mask, value, !holds),
            Operator::GreaterOrEqual => self.exceeds(mask, &(value - 1), holds),
            Operator::Less => self.exceeds(mask, &(value - 1), !holds),
        }
    }

    fn range(self, mask: Option<&BigInt>) -> std::ops::RangeInclusive<BigInt> {
        match self.signed && mask.is_none() {
            true => -(self.ones() >> 1_u8) - 1..=self.ones() >> 1_u8,
            false => BigInt::ZERO..=self.ones(),
        }
    }

    /// An equality for each word, the highest first.
    fn words(
        self,
        mask: Option<&BigInt>,
        value: &BigInt,
    ) -> impl Iterator<Item = Comparison> + use<> {
        let masks = self.pieces(mask.unwrap_or(&self.ones()));
        masks
            .zip(self.pieces(value))
            .map(|((word, mask), (_, value))| Comparison {
                word,
                mask,
                value,
                is_order: false,
            })
    }

    fn equals(self, mask: Option<&BigInt>, value: &BigInt, holds: bool) -> Sum {
        match self.range(mask).contains(value) {
            true => Sum::joined(holds, self.words(mask, value).map(|it| Sum::of(it, holds))),
            false => Sum::constant(!holds),
        }
    }

    fn exceeds(self, mask: Option<&BigInt>, value: &BigInt, holds: bool) -> Sum {
        let range = self.range(mask);
        if !range.contains(value) {
            return Sum::constant((value < range.start()) == holds);
        }
        if *range.start() < BigInt::ZERO {
            let (magnitude, sign) = (range.end(), range.end() + 1);
            let is_positive = self.equals(Some(&sign), &BigInt::ZERO, holds);
            let rest = self.exceeds(Some(magnitude), &(value & magnitude), holds);
            return Sum::joined((*value >= BigInt::ZERO) == holds, [is_positive, rest]);
        }
        // From the lowest word up: this one exceeds its part, or equals it while those below do.
        let words = Vec::from_iter(self.words(mask, value));
        let decided = |equality: Comparison, outcome| {
            Sum::of(
                Comparison {
                    is_order: true,
                    ..equality
                },
                outcome,
            )
        };
        let mut words = words.into_iter().rev();
        let lowest = words
            .next()
            .map_or(Sum::constant(!holds), |it| decided(it, holds));
        words.fold(lowest, |below, word| {
            let tied = Sum::joined(holds, [Sum::of(word, holds), below]);
            Sum::joined(!holds, [decided(word, holds), tied])
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn holds(sum: &Sum, words: &[u32]) -> bool {
        let outcome = |it: &Comparison| match (words[it.word as usize] & it.mask, it.is_order) {
            (bits, true) => bits > it.value,
            (bits, false) => bits == it.value,
        };
        let mut products = sum.0.as_ref().unwrap().iter();
        products.any(|product| product.iter().all(|(it, &wanted)| outcome(it) == wanted))
    }

    #[test]
    fn a_number_of_any_width_place_and_sign_compares_as_arithmetic_says() {
        use Operator::*;
        let mut random = fastrand::Rng::with_seed(15);
        for _ in 0..20_000 {
            let (place, bits) = (
                random.u32(..40),
                random.choice([1, 2, 7, 32, 33, 80]).unwrap(),
            );
            let number = Number {
                place,
                bits,
                signed: random.bool(),
            };
            let all = random.u128(..);
            let raw = (all >> place & ((1 << bits) - 1)) as i128;
            let mask = random.bool().then(|| random.i128(0..1 << bits));
            let value = match mask {
                Some(mask) => raw & mask,
                None if number.signed => raw << (128 - bits) >> (128 - bits),
                None => raw,
            };
            let operand = value + random.i128(-1..=1) * (1 << random.u32(..bits));
            let operator = random
                .choice([Equal, NotEqual, Less, LessOrEqual, Greater, GreaterOrEqual])
                .unwrap();
            let (wanted, mask) = (random.bool(), mask.map(BigInt::from));
            let sum = number.compared(mask.as_ref(), operator, &operand.into(), wanted);
            let words = [0, 32, 64, 96].map(|it| (all >> it) as u32);
            let expected = operator.accepts(value.cmp(&operand)) == wanted;
            assert_eq!(
                holds(&sum, &words),
                expected,
                "{value} {operator:?} {operand} in {bits} bits"
            );
        }
    }
}
