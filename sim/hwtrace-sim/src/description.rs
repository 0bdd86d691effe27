//! A second, plain reading of a description, so that the record owes nothing to the generator.
//!
//! It knows only the spellings that this crate's own descriptions use. Widths come from the ports.

use anyhow::{Context, Result};
use serde::Deserialize;
use toml::Spanned;

#[derive(Deserialize)]
pub struct Description {
    #[serde(rename = "clock", deserialize_with = "hertz")]
    pub clock_hz: u64,
    pub link: Link,
    #[serde(rename = "stream")]
    pub streams: Vec<Stream>,
    #[serde(default)]
    control: bool,
    trigger: Option<toml::Table>,
}

impl Description {
    /// A trigger or a control channel adds a stream of the emitter's own.
    pub fn stream_count(&self) -> usize {
        self.streams.len() + usize::from(self.control || self.trigger.is_some())
    }
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "kebab-case")]
pub enum Link {
    Uart { baud: u64 },
    Axis,
    Ft245Sync,
    Ft245Async,
}

#[derive(Deserialize)]
pub struct Stream {
    #[serde(default)]
    event: Vec<Event>,
    #[serde(default)]
    counter: Vec<Counter>,
}

pub enum Source<'a> {
    Event(&'a Event),
    Counter(&'a Counter),
}

#[derive(Deserialize)]
pub struct Event {
    name: Spanned<String>,
    #[serde(default)]
    pub fields: Vec<Field>,
}

#[derive(Clone, Deserialize)]
pub struct Field {
    pub name: String,
    r#type: String,
    #[serde(default)]
    pub labels: Vec<String>,
}

#[derive(Deserialize)]
pub struct Counter {
    name: Spanned<String>,
    period: String,
}

impl Stream {
    /// In the order declared, which is their order within one cycle.
    pub fn sources(&self) -> Vec<Source<'_>> {
        let events = self.event.iter().map(Source::Event);
        let mut sources: Vec<_> = events
            .chain(self.counter.iter().map(Source::Counter))
            .collect();
        sources.sort_by_key(|source| source.name().span().start);
        sources
    }
}

impl Source<'_> {
    pub fn name(&self) -> &Spanned<String> {
        match self {
            Self::Event(Event { name, .. }) | Self::Counter(Counter { name, .. }) => name,
        }
    }
}

impl Field {
    pub fn is_signed(&self) -> bool {
        self.r#type.starts_with('i')
    }
}

impl Counter {
    pub fn period_cycles(&self, clock_hz: u64) -> Result<u64> {
        let period = humantime::parse_duration(&self.period).context("a counter's period")?;
        Ok((period.as_nanos() * u128::from(clock_hz) / 1_000_000_000).try_into()?)
    }
}

fn hertz<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<u64, D::Error> {
    let text = String::deserialize(deserializer)?;
    let megahertz = text
        .strip_suffix("MHz")
        .and_then(|digits| digits.parse::<u64>().ok());
    Ok(1_000_000 * megahertz.ok_or(serde::de::Error::custom("expected whole MHz"))?)
}
