//! Events and their fields.

use hwtrace_ctf::Base;
use hwtrace_query::Lookup;

/// An event's name as a part of a name in Verilog or in the metadata's `env`. Only a wave's differ from it.
pub fn identifier(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// One kind of event in the trace.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Event {
    pub name: String,
    /// The first is in the lowest bits.
    pub fields: Vec<Field>,
    pub cadence: Cadence,
    /// Whether its payload is zero in the cycles in which it does not fire.
    pub rests_at_zero: bool,
}

/// When an event comes. Periods are in cycles of its stream's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Cadence {
    /// In any cycle.
    Any,
    /// In any cycle, but at least so many cycles after the last time.
    Spaced { cycles: u64 },
    /// Only at the end of each period.
    Sample { period: u64 },
    /// In any cycle, and at the start of each period.
    Restated { period: u64 },
}

impl Event {
    pub fn new(name: impl Into<String>, fields: Vec<Field>) -> Self {
        Self {
            name: name.into(),
            fields,
            cadence: Cadence::Any,
            rests_at_zero: false,
        }
    }

    pub fn at(self, cadence: Cadence) -> Self {
        Self { cadence, ..self }
    }

    /// It comes this often, whatever the design does.
    pub fn period_cycles(&self) -> Option<u64> {
        match self.cadence {
            Cadence::Any | Cadence::Spaced { .. } => None,
            Cadence::Sample { period } | Cadence::Restated { period } => Some(period),
        }
    }

    /// Each field, with the bit of the payload at which it begins.
    pub fn layout(&self) -> impl Iterator<Item = (u32, &Field)> {
        self.fields.iter().scan(0, |end: &mut u32, field| {
            let offset = end.next_multiple_of(field.alignment_bits());
            *end = offset + field.wire_bits();
            Some((offset, field))
        })
    }

    pub fn payload_bits(&self) -> u32 {
        let last = self.layout().last();
        last.map_or(0, |(offset, field)| offset + field.wire_bits())
    }

    /// The same without the padding between fields.
    pub fn field_bits(&self) -> u32 {
        self.fields.iter().map(Field::wire_bits).sum()
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Field {
    pub name: String,
    /// The width of the value, which is that of its port.
    pub bits: u32,
    pub form: Form,
    pub signed: bool,
    pub base: Base,
    /// What it is the address of in an ELF file, if anything.
    pub lookup: Option<Lookup>,
    /// The values that have names, the lowest first.
    pub labels: Vec<(i128, String)>,
}

/// How a field's bits are stored. The first element is lowest.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Integer,
    /// An integer of over 64 bits, as an array of words. Zeros fill the last.
    Wide,
    Array {
        element_bits: u32,
    },
    /// Bytes of UTF-8, up to the first that is zero.
    Text,
}

impl Field {
    pub fn unsigned(name: &str, bits: u32) -> Self {
        Self {
            name: name.to_owned(),
            bits,
            form: Form::Integer,
            signed: false,
            base: Base::Decimal,
            lookup: None,
            labels: Vec::new(),
        }
    }

    pub fn hexadecimal(name: &str, bits: u32) -> Self {
        Self {
            base: Base::Hexadecimal,
            ..Self::unsigned(name, bits)
        }
    }

    /// The narrowest field that holds a value for each label. An empty label leaves its value out.
    pub fn labelled<'a>(name: &str, labels: impl IntoIterator<Item = &'a str>) -> Self {
        let mut labels = Vec::from_iter((0..).zip(labels.into_iter().map(str::to_owned)));
        let bits = labels.len().next_power_of_two().ilog2().max(1);
        labels.retain(|(_, label)| !label.is_empty());
        Self {
            labels,
            ..Self::unsigned(name, bits)
        }
    }

    /// The width of each integer that it is stored as.
    pub fn element_bits(&self) -> u32 {
        match self.form {
            Form::Integer => self.bits,
            Form::Wide => 32,
            Form::Array { element_bits } => element_bits,
            Form::Text => 8,
        }
    }

    pub fn wire_bits(&self) -> u32 {
        self.bits.next_multiple_of(self.element_bits())
    }

    /// Trace Compass misreads an array of bytes that is off a byte boundary.
    pub fn alignment_bits(&self) -> u32 {
        match self.form != Form::Integer && self.element_bits() == 8 {
            true => 8,
            false => 1,
        }
    }
}
