//! The lanes of our emitter's waves, each of which shows one bank of signals at a time.

use hwtrace_ctf::{EnvValue, EventClass, Metadata, StreamClass};

/// Our emitter's widest.
const MAX_BITS: u64 = 1024;

#[derive(Clone, Debug)]
pub(crate) struct Lane {
    /// That of its event on the link.
    pub name: String,
    /// That of its choice. The words of its mask follow.
    pub register: u16,
    /// The widths of the two parts of its event.
    pub choice_bits: u32,
    pub value_bits: u32,
    pub banks: Vec<Vec<Signal>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Signal {
    pub name: String,
    /// That of its event, as it is stored.
    pub id: u64,
    /// Where it lies in its lane.
    pub offset_bits: u32,
    pub bits: u32,
    /// The width of that event's payload.
    pub stored_bits: u32,
}

impl Lane {
    /// The lane whose event is `class`, if it is a sound one.
    pub fn of(metadata: &Metadata, stream: &StreamClass, class: &EventClass) -> Option<Self> {
        let env = |key| metadata.env(&format!("hwtrace_{key}_{}", class.name));
        let (EnvValue::Text(banks), EnvValue::Integer(register)) =
            (env("banks")?, env("register")?)
        else {
            return None;
        };
        let payload = class.payload.as_ref()?;
        let value_bits = payload.field("value")?.ty.fixed_bits()?;
        let choice_bits = payload.fixed_bits()? - value_bits;
        if value_bits > MAX_BITS || !(3..=32).contains(&choice_bits) {
            return None;
        }
        let bank = |list: &str| {
            let mut end = 0;
            let signals = list.split(',').map(|name| {
                let signal = Signal::of(metadata, stream, name, end)?;
                end += signal.bits;
                (u64::from(end) <= value_bits).then_some(signal)
            });
            signals.collect()
        };
        Some(Self {
            name: class.name.clone(),
            register: u16::try_from(*register).ok().filter(|&it| it < 0x1000)?,
            choice_bits: choice_bits as u32,
            value_bits: value_bits as u32,
            banks: banks.split(';').map(bank).collect::<Option<_>>()?,
        })
    }

    pub fn mask_words(&self) -> usize {
        self.value_bits.div_ceil(32) as usize
    }
}

impl Signal {
    fn of(metadata: &Metadata, stream: &StreamClass, name: &str, offset_bits: u32) -> Option<Self> {
        let class = stream.events.iter().find(|class| class.name == name)?;
        let stored_bits = class
            .payload
            .as_ref()?
            .fixed_bits()
            .filter(|it| (1..=MAX_BITS).contains(it))? as u32;
        let bits = match metadata.env(&format!(
            "hwtrace_wide_{}",
            name.replace(['.', '[', ']'], "_")
        )) {
            Some(EnvValue::Text(wide)) => wide.strip_prefix("value:")?.parse().ok()?,
            _ => stored_bits,
        };
        (1..=stored_bits).contains(&bits).then(|| Self {
            name: name.to_owned(),
            id: class.id,
            offset_bits,
            bits,
            stored_bits,
        })
    }

    /// Its bits of the lane.
    pub fn positions(&self) -> std::ops::Range<u32> {
        self.offset_bits..self.offset_bits + self.bits
    }
}
