//! The control channel and the trigger, which are the sources of the emitter's own stream.

use super::control::Control;
use super::module::Body;
use super::row::Row;
use super::trigger::Trigger;
use crate::description::Stream;
use crate::plan::Plan;

/// What steers the sources and the streams.
#[derive(Clone, Copy)]
pub struct Steering<'a> {
    pub control: Option<&'a Control>,
    pub trigger: Option<&'a Trigger<'a>>,
}

impl Steering<'_> {
    /// The nets that are high when a reader may have missed one of the stream's events on their account.
    pub fn restate(&self, stream: &Stream) -> Vec<String> {
        let trigger = self.trigger.filter(|_| stream.history);
        let nets = [
            self.control.map(|it| &it.enabled),
            trigger.map(|it| &it.changed),
        ];
        nets.into_iter().flatten().cloned().collect()
    }

    /// Adds the trigger, which watches `rows` and waits for each of the `drained` nets. Returns what
    /// the emitter's own stream takes.
    pub fn report<'s>(
        &self,
        body: &mut Body,
        plan: &Plan,
        status: &'s Stream,
        rows: &[Row],
        drained: &[String],
    ) -> Row<'s> {
        let mut reports = Vec::from_iter(self.control.map(|control| control.report.clone()));
        let add =
            |trigger: &Trigger| trigger.add(body, plan.description, self.control, rows, drained);
        reports.extend(self.trigger.map(add));
        Row::new(status, reports)
    }
}
