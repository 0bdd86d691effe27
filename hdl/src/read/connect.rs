//! `connect`: which of the design's signals each port gets.

use super::design::Target;
use super::error::{Fault, suggest};
use super::toml_value::Value;
use crate::description::Port;
use crate::design::{End, Expression, Join, Refusal, Signal, SignalId};

/// The key of a port that has just its owner's name.
const VALUE: &str = "value";
const PREFIX: &str = "prefix";
const RESETS: [&str; 3] = ["rst", "aresetn", "presetn"];

/// How wide a lone signal may be for its port.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Fit {
    Exact,
    /// The two directions of a bus may differ.
    Narrower,
    /// A slave sees only the low bits of an address.
    Any,
}

/// What one table's `connect` says.
pub(super) struct Connect<'a> {
    pub target: &'a Target<'a>,
    /// The clock that the signals must be on, if any.
    pub clock: Option<SignalId>,
    /// The key's value or, without that, its table.
    at: Value<'a>,
    /// A lone text, or that under `prefix`: how the paths begin or, for a lone port, its expression.
    text: Option<Value<'a>>,
    entries: Vec<(&'a str, Value<'a>)>,
}

impl<'a> Connect<'a> {
    /// `None` if there is no design.
    pub fn of(
        table: Value<'a>,
        target: Option<&'a Target<'a>>,
        clock: Option<SignalId>,
    ) -> Result<Option<Self>, Fault> {
        let value = table.get("connect");
        let Some(target) = target else {
            let refusal = |it: Value| {
                it.fault(
                    "`connect` needs a design",
                    "add a [design] table with `top`, `files` and `clock`",
                )
            };
            return value.map_or(Ok(None), |it| Err(refusal(it)));
        };
        let mut entries = value.and_then(|it| it.entries()).map(Vec::from_iter);
        let prefix = entries
            .as_mut()
            .and_then(|all| Some(all.remove(all.iter().position(|it| it.0 == PREFIX)?).1));
        let text = prefix.or(value.filter(|_| entries.is_none()));
        text.map(|it| it.text()).transpose()?;
        Ok(Some(Self {
            at: value.unwrap_or(table),
            entries: entries.unwrap_or_default(),
            target,
            clock,
            text,
        }))
    }

    #[must_use]
    pub fn on(self, clock: SignalId) -> Self {
        Self {
            clock: Some(clock),
            ..self
        }
    }

    fn entry(&self, key: &str) -> Option<Value<'a>> {
        let lone = self.text.filter(|_| key == VALUE);
        self.entries
            .iter()
            .find(|it| it.0 == key)
            .map(|it| it.1)
            .or(lone)
    }

    /// The signal that the prefix gives a key which is not named, once it has passed the checks.
    pub fn found(&self, key: &str) -> Result<Option<SignalId>, Fault> {
        let id = self.by_prefix(key).filter(|_| self.entry(key).is_none());
        id.map(|id| self.target.check(id, self.clock, self.at).map(|()| id))
            .transpose()
    }

    fn by_prefix(&self, key: &str) -> Option<SignalId> {
        self.target
            .spellings
            .find(self.text?.text().ok()?.trim(), key)
    }

    /// The signal that a key stands for, if it is no more than that.
    pub fn signal(&self, key: &str) -> Result<Option<&'a Signal>, Fault> {
        let id = match self.entry(key) {
            Some(value) => self.expression(value, None)?.lone(),
            None => self.by_prefix(key),
        };
        Ok(id.map(|id| &self.target.design.signals[id]))
    }

    /// The same for a source with one port.
    pub fn lone_signal(&self) -> Result<Option<&'a Signal>, Fault> {
        self.signal(VALUE)
    }

    pub fn has(&self, key: &str) -> bool {
        self.entry(key).is_some() || self.by_prefix(key).is_some()
    }

    fn expression(&self, value: Value, clock: Option<SignalId>) -> Result<Expression, Fault> {
        let text = value.text().map_or_else(|_| value.word(), str::to_owned);
        let expression = Expression::parse(&text, &self.target.design);
        let expression =
            expression.map_err(|Refusal(place, cause, help)| value.fault_in(place, cause, help))?;
        expression
            .signals()
            .try_for_each(|id| self.target.check(id, clock, value))?;
        Ok(expression)
    }

    /// Connects the ports of `owner`. `usual` may give what a port has that the table does not name, in place
    /// of what its prefix would.
    pub fn joins<'p>(
        &self,
        owner: &str,
        ports: impl Iterator<Item = &'p Port>,
        usual: impl Fn(&str, &Port) -> Option<End>,
    ) -> Result<Vec<Join>, Fault> {
        self.joins_on(
            owner,
            (ports.map(|port| (port, self.clock)).collect(), Fit::Exact),
            usual,
        )
    }

    /// The same where each port has its own clock.
    pub fn joins_on<'p>(
        &self,
        owner: &str,
        (ports, fit): (Vec<(&'p Port, Option<SignalId>)>, Fit),
        usual: impl Fn(&str, &Port) -> Option<End>,
    ) -> Result<Vec<Join>, Fault> {
        let key = |port: &'p Port| match port.name.strip_prefix(owner) {
            Some("") => VALUE,
            rest => rest
                .and_then(|it| it.strip_prefix('_'))
                .unwrap_or(&port.name),
        };
        let keys = Vec::from_iter(ports.iter().map(|(port, _)| key(port)));
        if let Some((key, value)) = self.entries.iter().find(|it| !keys.contains(&it.0)) {
            return Err(value.fault(format!("there is no port for `{key}`"), suggest(key, &keys)));
        }
        let join = |(&key, &(port, clock)): (&&str, &(&Port, Option<SignalId>))| {
            // A reset is often no register's of that clock.
            let clock = clock.filter(|_| !RESETS.contains(&key));
            let entry = self.entry(key).or(self.text.filter(|_| ports.len() == 1));
            let is_input = port.direction == "input";
            let end = match (entry, usual(key, port), self.by_prefix(key)) {
                (Some(value), ..) if is_input => {
                    self.input((port, fit), self.expression(value, clock)?, value)?
                }
                (Some(value), ..) => self.output(port, value.text()?.trim(), value)?,
                (None, Some(end), _) => end,
                (None, None, Some(id)) if is_input => {
                    self.target.check(id, clock, self.at)?;
                    self.input((port, fit), Expression::of(id), self.at)?
                }
                (None, None, Some(id)) => {
                    self.output(port, &self.target.design.signals[id].path, self.at)?
                }
                (None, None, None) => return Err(self.lack(key)),
            };
            Ok(port.join(end))
        };
        keys.iter().zip(&ports).map(join).collect()
    }

    /// What a bus's reset has, if it is not named: the design's.
    pub fn usual_resets(&self) -> Vec<(String, End)> {
        let reset = self
            .target
            .reset
            .clone()
            .unwrap_or(Expression::constant(0_u8, 1));
        let value = |key: &str| {
            if key.ends_with('n') {
                reset.within("!(", ")")
            } else {
                reset.clone()
            }
        };
        let missing = RESETS.into_iter().filter(|key| !self.has(key));
        missing
            .map(|key| (key.to_owned(), End::Value(value(key))))
            .collect()
    }

    fn lack(&self, key: &str) -> Fault {
        let cause = format!("nothing is connected to `{key}`");
        match self.text.and_then(|it| it.text().ok()) {
            Some(prefix) => self
                .at
                .fault(cause, self.target.design.nearest(&format!("{prefix}{key}"))),
            None => self.at.fault(
                cause,
                format!("write connect = {{ {key} = \"path.to.signal\" }}"),
            ),
        }
    }

    /// slang works out the width of all but a lone signal, in the copy.
    fn input(&self, (port, fit): (&Port, Fit), value: Expression, at: Value) -> Result<End, Fault> {
        let Some(id) = value.lone() else {
            return Ok(End::Value(value));
        };
        let Signal {
            path, bits, place, ..
        } = &self.target.design.signals[id];
        match *bits {
            bits if bits == port.bits => Ok(End::Value(value)),
            bits if fit != Fit::Exact && bits < port.bits => Ok(End::Value(value)),
            _ if fit == Fit::Any && port.bits > 1 => Ok(End::Value(
                value.within("", &self.target.design.low_bits(id, port.bits)),
            )),
            bits => Err(at.fault(
                format!(
                    "`{path}`, at {place}, has {bits} bits, and the port `{}` has {}",
                    port.name, port.bits
                ),
                "give the source that width, or write an expression with the bits that you want",
            )),
        }
    }

    fn output(&self, port: &Port, name: &str, value: Value) -> Result<End, Fault> {
        let design = &self.target.design;
        let signal = design.find(name).map(|id| &design.signals[id]);
        let signal = signal.ok_or_else(|| {
            value.fault(format!("the design has no `{name}`"), design.nearest(name))
        })?;
        let is_free = signal.is_input && port.direction == "inout" || !signal.is_driven;
        let is_plain = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if !(is_free && is_plain && signal.bits == port.bits) {
            let help = format!(
                "name a wire or an output of `{}` itself that has {} bits, and that nothing drives",
                design.top(),
                port.bits
            );
            return Err(value.fault(
                format!("`{}` cannot drive `{name}`, at {}", port.name, signal.place),
                help,
            ));
        }
        Ok(End::InTop {
            name: name.to_owned(),
            is_new: false,
        })
    }
}
