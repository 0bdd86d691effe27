//! How a stored trace stands, as far as it has been read.

use hwtrace_analysis::figures::plural;
use hwtrace_analysis::{Completeness, StoredTrace};
use hwtrace_ctf::Totals;
use serde_json::Value;

use super::survey::Survey;
use crate::log::Health::{Bad, Doubtful, Good};
use crate::model::{StreamAccount, Verdict};

pub fn totals(survey: &Survey) -> Totals {
    survey.totals.iter().copied().sum()
}

/// Those of one name are added up over all runs.
pub fn streams(trace: &StoredTrace, survey: &Survey) -> Vec<StreamAccount> {
    let groups = &survey.statistics.groups;
    let mut totals = vec![Vec::new(); groups.len()];
    for (stream, of_run) in trace.streams().iter().zip(&survey.totals) {
        totals[stream.group].push(*of_run);
    }
    let read = groups
        .iter()
        .zip(totals)
        .filter(|(_, runs)| !runs.is_empty());
    let accounts = read.map(|(group, runs)| {
        let totals: Totals = runs.into_iter().sum();
        StreamAccount {
            name: group.name.clone(),
            events: totals.events,
            per_second: group.per_second(),
            events_discarded: totals.events_discarded,
            packets_lost: totals.packets_lost,
        }
    });
    let mut accounts: Vec<_> = accounts.collect();
    accounts.sort_by(|a, b| a.name.cmp(&b.name));
    accounts
}

/// `summary` and `noted` are the capture's, and `unfinished` says how much has been read unless that is all.
pub fn verdict(
    survey: &Survey,
    (summary, noted): (&Value, &Completeness),
    unfinished: Option<&str>,
) -> Verdict {
    let totals = totals(survey);
    let events = plural(totals.events, "event");
    let windows = summary["flight_recorder"]["windows"].as_u64();
    let mut completeness = noted.clone();
    completeness.add_counts(totals.events_discarded, totals.packets_lost);
    let reasons = completeness.to_string();
    let (health, word, headline, advice) = match (&survey.error, unfinished) {
        (Some(error), _) => (
            Bad,
            "damaged",
            "Some of it cannot be read.".into(),
            &**error,
        ),
        (_, Some(read)) => {
            let advice = "The counts will grow. Every view works meanwhile.";
            (Doubtful, "reading", format!("So far, {read}."), advice)
        }
        _ if completeness.verdict() == Some(false) => {
            let advice = "View 6 lists them.";
            (Bad, "has losses", format!("{events}, with losses."), advice)
        }
        _ if completeness.is_complete() => {
            (Good, "no loss", format!("{events}. Nothing was lost."), "")
        }
        _ => (Doubtful, "loss unknown", format!("{events}."), &*reasons),
    };
    let between = windows.map_or(String::new(), |windows| {
            format!(
                " A flight recorder kept {}; corrupt packets and the host's counts are of all the time.",
                plural(windows, "window")
            )
        });
    Verdict {
        health,
        word,
        headline,
        advice: format!("{advice}{between}").trim_start().into(),
    }
}
