//! Which bank each lane shows, and which of that bank's signals.

use hwtrace_query::{QueryError, Subject, path_matcher, suggest};

use crate::layout::{Lane, Signal};
use crate::registers::Choice;

/// What one lane is to show. By default it is all of its first bank.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct View {
    choice: Choice,
    mask: Vec<u32>,
}

/// The signals that `patterns` match, among those of all waves.
pub fn matching<'s>(
    patterns: &[String],
    subjects: &'s [Subject],
) -> Result<Vec<&'s str>, QueryError> {
    let signals = subjects
        .iter()
        .filter(|it| it.is_wave)
        .map(|it| it.name.as_str());
    let mut all = Vec::new();
    for pattern in patterns {
        let (matches, count) = (path_matcher(pattern), all.len());
        all.extend(signals.clone().filter(|name| matches(name)));
        if all.len() == count {
            let help = suggest(&pattern.replace('*', ""), "signals", signals);
            return Err(QueryError::new(
                pattern,
                0..pattern.len(),
                "no signal of a wave matches this",
                help,
            ));
        }
    }
    Ok(all)
}

/// A view for each lane that shows the signals which were `asked` for and no others, if any of its wave
/// were; and in any case those that are `needed`. The error has two that cannot be shown together.
pub fn views<'l>(
    lanes: &'l [Lane],
    asked: &[&str],
    needed: &[&str],
) -> Result<Vec<View>, [&'l str; 2]> {
    let among = |names: &[&str], signal: &Signal| names.contains(&signal.name.as_str());
    let wave = |lane: &'l Lane| lane.name.rsplit_once('_').map(|(wave, _)| wave);
    let is_asked = |lane: &&Lane| lane.banks.iter().flatten().any(|it| among(asked, it));
    let chosen_waves = Vec::from_iter(lanes.iter().filter(is_asked).map(wave));
    let view = |lane: &'l Lane| {
        let banks = lane.banks.iter().enumerate();
        let signals = banks.flat_map(|(bank, signals)| signals.iter().map(move |it| (bank, it)));
        let wanted =
            Vec::from_iter(signals.filter(|(_, it)| among(asked, it) || among(needed, it)));
        let is_chosen = chosen_waves.contains(&wave(lane));
        let Some(&(bank, first)) = wanted.first() else {
            return Ok(View::whole(Choice {
                is_off: is_chosen,
                ..Choice::default()
            }));
        };
        if let Some((_, other)) = wanted.iter().find(|it| it.0 != bank) {
            return Err([first.name.as_str(), &other.name]);
        }
        let is_masked = is_chosen && wanted.len() < lane.banks[bank].len();
        let mut view = View::whole(Choice {
            is_off: false,
            is_masked,
            bank,
        });
        if is_masked {
            view.mask.resize(lane.mask_words(), 0);
            let bits = wanted.iter().flat_map(|(_, signal)| signal.positions());
            bits.for_each(|bit| view.mask[bit as usize / 32] |= 1 << (bit % 32));
        }
        Ok(view)
    };
    lanes.iter().map(view).collect()
}

impl View {
    fn whole(choice: Choice) -> Self {
        Self {
            choice,
            mask: Vec::new(),
        }
    }

    /// A mask is set while the lane is off, so that each event lies under one that is known.
    pub fn registers(&self, lane: &Lane) -> Vec<(u16, u32)> {
        let off = Choice {
            is_off: true,
            ..Choice::default()
        };
        let off = self.choice.is_masked.then_some((lane.register, off.bits()));
        let mask = (lane.register + 1..).zip(self.mask.iter().copied());
        Vec::from_iter(
            off.into_iter()
                .chain(mask)
                .chain([(lane.register, self.choice.bits())]),
        )
    }
}
