//! A stream's counters, states and handshakes: what each sample says, given the one before.

use foldhash::HashMap;
use hwtrace_ctf::bits;
use hwtrace_query::SubjectId;

use crate::catalog::StreamFacts;
use crate::observer::{Amount, Increase, Traffic};
use crate::stream::Stream;
use crate::value::Value;

/// When the device's counts were 0, if the stream began then; and the time of a sample.
type Times = (Option<i64>, i64);

#[derive(Clone, Default)]
pub struct Samples {
    /// The last sample of each counter, with its time.
    totals: HashMap<SubjectId, (Value, i64)>,
    /// When each handshake's period began. `None` follows a gap.
    periods: HashMap<SubjectId, Option<i64>>,
    /// The value of each state that is known.
    pub states: HashMap<SubjectId, Value>,
}

impl Samples {
    /// Forgets what a gap makes unknown of a counter or a handshake. A total goes on counting, so
    /// it bridges the gap unless it is narrow enough to have wrapped unseen.
    pub fn interrupt(&mut self, subject: SubjectId, total_bits: Option<u32>) {
        match total_bits {
            Some(..64) => _ = self.totals.remove(&subject),
            Some(_) => {}
            None => _ = self.periods.insert(subject, None),
        }
    }

    #[inline]
    pub fn count(
        &mut self,
        counter: SubjectId,
        total: &Value,
        bits: u32,
        (reset, time): Times,
    ) -> Option<Increase> {
        let last = self.totals.insert(counter, (total.clone(), time));
        let (last, since) = last.or(reset.map(|reset| (Value::Unsigned(0), reset)))?;
        let mut amount = Amount::default();
        match last.integer().zip(total.integer()) {
            Some((last, total)) => {
                // A total that falls has wrapped, unless it fell so little that it must have restarted.
                let gain = (total - last) as u64 & bits::mask(bits);
                let is_sound = total >= last || gain <= bits::mask(bits) / 2;
                amount.whole = is_sound.then_some(gain)?.into();
            }
            None => amount.float = Some(total.float()? - last.float()?).filter(|it| *it >= 0.0)?,
        }
        Some(Increase { since, amount })
    }

    /// Takes a state's value. Tells whether that is news, and whether it had a known one.
    #[inline]
    pub fn enter(&mut self, state: SubjectId, value: &Value) -> (bool, bool) {
        match self.states.get_mut(&state) {
            Some(known) if known == value => (false, true),
            Some(known) => {
                known.assign(value);
                (true, true)
            }
            None => {
                self.states.insert(state, value.clone());
                (true, false)
            }
        }
    }

    /// Ends a handshake's period. `counts` are its beats, its stalls and its longest stall.
    pub fn traffic(
        &mut self,
        handshake: SubjectId,
        counts: [&Value; 3],
        (stream, facts): (&Stream, &StreamFacts),
        (reset, time): Times,
    ) -> Traffic {
        let since = self.periods.insert(handshake, Some(time));
        let since = since.unwrap_or(reset.filter(|_| facts.late_ns.is_none()));
        let cycles = |since| match (facts.late_ns, facts.own_hz) {
            (None, _) => Some(stream.cycles_between(since, time)),
            (_, hz) => Some(
                (stream.cycles_between(since, time) as f64 * hz? as f64 / stream.hz() as f64)
                    .round() as u64,
            ),
        };
        let [beats, stalls, longest_stall] = counts.map(|it| it.integer().unwrap_or(0) as u64);
        Traffic {
            beats,
            stalls,
            longest_stall,
            since,
            cycles: since.and_then(cycles),
        }
    }
}
