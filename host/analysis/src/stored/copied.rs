//! The events that a copy of an excerpt needs, so that it reads as the excerpt does.

use foldhash::HashMap;
use hwtrace_query::Kind;

use super::excerpt::Excerpt;
use super::trace::StoredTrace;
use crate::catalog::Role;

/// The names of the events that a copy of an excerpt holds.
///
/// Beside those that are taken, they are what our emitter says of its sources and its trigger. If
/// two of a span's events are taken, they are all of those. With such a span or with one switch of
/// threads, they are all the switches.
pub struct Copied<'a> {
    /// With whether a condition has no say in which of them are held.
    names: HashMap<&'a str, bool>,
}

impl<'a> Copied<'a> {
    /// `None` if the excerpt does not choose among events.
    pub fn new(trace: &'a StoredTrace, excerpt: &Excerpt) -> Option<Self> {
        if excerpt.names.is_none() && excerpt.subjects.is_none() {
            return None;
        }
        let subjects = trace.subjects();
        let mut takes = excerpt.takes(subjects);
        let of_role = |is_it: fn(&Role) -> bool| {
            let classes = trace.classes().filter(move |class| is_it(&class.role));
            classes.map(|class| class.subject)
        };
        // No span or thread is followed in a copy that a condition has thinned out.
        if !excerpt.is_filtered() {
            let mut parts = vec![0; subjects.len()];
            for (subject, _) in subjects.iter().zip(&takes).filter(|(_, is)| **is) {
                subject.part_of.into_iter().for_each(|it| parts[it] += 1);
            }
            for (subject, is_taken) in subjects.iter().zip(&mut takes) {
                *is_taken |= subject.part_of.is_some_and(|span| parts[span] > 1);
            }
            let switches = || of_role(|role| matches!(role, Role::Switch(_)));
            if parts.iter().any(|&count| count > 1) || switches().any(|it| takes[it]) {
                switches().for_each(|it| takes[it] = true);
            }
        }
        let taken = subjects.iter().zip(takes);
        let taken = taken.filter(|(it, is_taken)| *is_taken && it.kind != Kind::Span);
        let status = of_role(|role| {
            matches!(
                role,
                Role::Control { .. }
                    | Role::Trigger { .. }
                    | Role::Watch { .. }
                    | Role::Setting { .. }
            )
        });
        let names = taken.map(|(it, _)| (&*it.name, false));
        let names = names.chain(status.map(|it| (&*subjects[it].name, true)));
        Some(Self {
            names: names.collect(),
        })
    }

    /// Whether it holds any events of this name.
    pub fn has(&self, name: &str) -> bool {
        self.names.contains_key(name)
    }

    /// Whether it holds them whatever the excerpt's condition says.
    #[inline]
    pub fn has_all(&self, name: &str) -> bool {
        self.names.get(name) == Some(&true)
    }
}
