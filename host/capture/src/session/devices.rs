//! All of a capture's devices together.

use std::collections::VecDeque;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use hwtrace_analysis::Flaw;
use hwtrace_query::QueryError;

use super::inlet::{Inlet, Route};
use crate::amount::{Moment, moment};
use crate::conditions::Conditions;
use crate::control::{Refusal, Step};
use crate::input::{Ending, Input};
use crate::notice::Notice;
use crate::options::{DeviceOptions, Options};
use crate::pipeline::{Pipeline, Shared};
use crate::snapshot::Snapshot;
use crate::store::{Disk, Folder, Guard, SUMMARY_FILE, StoreError};
use crate::summary::Summary;
use crate::sync::Sync;
use crate::tap::{self, Copier};
use crate::trouble::Trouble;

/// A finished capture.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// As in `capture.json`.
    pub summary: Summary,
    /// The last moment. Where a link gave no packet, its `troubles` say why.
    pub last: Snapshot,
    /// The condition that the metadata ruled out, before anything was recorded.
    pub refusal: Option<QueryError>,
    /// The position of each link whose bytes could not be read, and the file that has them.
    pub unread: Vec<(usize, PathBuf)>,
}

/// Records the inputs of some links.
pub struct Session {
    options: Options,
    /// The folder above the devices', unless it is the first device's own.
    root: Option<Folder>,
    inlets: Vec<Inlet>,
    /// First one for each link, and then one for each further sender. Each has its link's position.
    pipelines: Vec<(usize, Pipeline)>,
    shared: Shared,
    /// The time of the last input.
    now: Moment,
}

impl Session {
    /// Makes the output folder.
    pub fn create(
        options: &Options,
        guard: Option<Guard>,
        tap: Option<tap::Inlet>,
    ) -> Result<Self, StoreError> {
        let has_names = options.devices.iter().any(|it| !it.name.is_empty());
        let is_timed = options.devices.iter().map(|it| it.is_timed);
        let mut session = Self {
            root: has_names
                .then(|| Folder::create(&options.dir))
                .transpose()?,
            inlets: Vec::new(),
            pipelines: Vec::new(),
            shared: Shared {
                disk: Disk::new(options.devices.iter().any(|it| it.is_live), guard),
                conditions: Conditions::new(options),
                sync: options
                    .sync
                    .as_ref()
                    .map(|event| Sync::new(event, is_timed.collect())),
                tap: tap.map(Copier::new),
                recent: VecDeque::new(),
                noticed: 0,
            },
            options: options.clone(),
            now: 0,
        };
        let mut add = |(link, device): (usize, &DeviceOptions)| {
            let dir = session.add_pipeline(link, device.clone())?;
            session
                .inlets
                .push(Inlet::create(device, &dir, options.keep_bytes)?);
            Ok(())
        };
        match options.devices.iter().enumerate().try_for_each(&mut add) {
            Ok(()) => Ok(session),
            Err(error) => session.remove_unused().and(Err(error)),
        }
    }

    /// Those that it was made with.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Takes an input of the `link` at this position, which came at this time.
    pub fn take(
        &mut self,
        link: usize,
        input: &Input<&[u8]>,
        time: SystemTime,
    ) -> Result<(), StoreError> {
        let time = moment(time);
        self.now = time;
        self.inlets[link].record(input, time, &mut self.shared.disk);
        match input {
            Input::Datagram(_, sender) => {
                if let Some(index) = self.route(link, *sender)? {
                    self.pipelines[index]
                        .1
                        .take(input, time, &mut self.shared)?;
                }
            }
            Input::Tick | Input::End(_) => {
                for (_, pipeline) in self.pipelines.iter_mut().filter(|it| it.0 == link) {
                    pipeline.take(input, time, &mut self.shared)?;
                }
            }
            Input::Trigger(cause) if self.options.before.is_some() => {
                if !self.shared.conditions.trigger(cause) {
                    self.warn(
                        link,
                        format!("{cause} asked for a trigger before any packet had come"),
                    )?;
                }
            }
            _ => self.pipelines[link].1.take(input, time, &mut self.shared)?,
        }
        if *input == Input::Tick && self.options.devices[link].is_timed {
            self.shared.conditions.wait(time);
            self.shared.sync.iter_mut().for_each(|sync| sync.wait(time));
        }
        if self.pipelines[link].1.has_packets() {
            self.inlets[link].forget_unread(&mut self.shared.disk)?;
        }
        self.spread_alarms()
    }

    /// Brings the files up to date.
    pub fn flush(&mut self) -> Result<(), StoreError> {
        self.write_out(false).map(drop)
    }

    /// Begins to sync them, as they stood at the last [`flush`](Self::flush).
    pub fn sync(&mut self) -> Result<(), StoreError> {
        self.shared.disk.begin_sync()
    }

    /// Deals with all that is left. A device that gave no packet leaves no folder.
    pub fn finish(mut self) -> Result<Outcome, StoreError> {
        for (_, pipeline) in &mut self.pipelines {
            pipeline.take(&Input::End(Ending::Stopped), self.now, &mut self.shared)?;
        }
        self.feed_tap();
        self.shared.conditions.finish();
        self.spread_alarms()?;
        self.shared
            .sync
            .iter_mut()
            .for_each(|sync| sync.wait(Moment::MAX));
        for link in 0..self.inlets.len() {
            if self
                .shared
                .sync
                .as_ref()
                .is_some_and(|sync| sync.has_missed(link))
            {
                self.warn(
                    link,
                    "none of its pulses could be paired with the first device's, so it is not synced",
                )?;
            }
        }
        let (summary, last) = (self.write_out(true)?, self.snapshot());
        let refusal = self
            .pipelines
            .iter()
            .find_map(|(_, it)| it.refusal().cloned());
        let is_readable = |(link, trouble): &&(usize, Trouble)| {
            trouble.may_be_readable() && !self.pipelines[*link].1.has_packets() && refusal.is_none()
        };
        let links = Vec::from_iter(last.troubles.iter().filter(is_readable).map(|it| it.0));
        let unread = links.into_iter().filter_map(|link| {
            let names = unread_names(&self.options.dir, &self.options.devices[link].name);
            Some((link, self.inlets[link].keep_unread(names)?))
        });
        let unread = unread.collect();
        self.remove_unused()?;
        self.shared.disk.finish()?;
        Ok(Outcome {
            summary,
            last,
            refusal,
            unread,
        })
    }

    /// Whether it takes no more bytes, because a condition was met or can never be.
    pub fn is_done(&self) -> bool {
        let mut pipelines = self.pipelines.iter().map(|(_, it)| it);
        pipelines.clone().all(Pipeline::is_done) || pipelines.any(|it| it.refusal().is_some())
    }

    /// Gives the tap the packets that have been copied for it.
    pub fn feed_tap(&mut self) {
        self.shared.tap.take_if(|tap| !tap.hand_over());
    }

    /// The capture as it stands.
    pub fn snapshot(&self) -> Snapshot {
        let mut snapshot = Snapshot {
            notices: self.shared.recent.iter().cloned().collect(),
            noticed: self.shared.noticed,
            ..Snapshot::default()
        };
        self.devices()
            .for_each(|(link, pipeline)| pipeline.show(*link, &mut snapshot));
        snapshot
    }

    /// What is to be sent over a link when the capture has run for `elapsed`.
    pub(crate) fn command(&mut self, link: usize, elapsed: Duration, is_stopping: bool) -> Step {
        let pipeline = &mut self.pipelines[link].1;
        let hears = !pipeline.is_done();
        pipeline.commander().step(elapsed, is_stopping, hears)
    }

    /// Whether each device was to fire once, and has sent what that caught.
    pub(crate) fn is_spent(&self) -> bool {
        self.pipelines.iter().all(|(_, it)| it.is_spent())
    }

    /// Why a device cannot do what the capture was started with.
    pub(crate) fn order_refusal(&mut self) -> Option<Refusal> {
        self.pipelines
            .iter_mut()
            .find_map(|(_, it)| it.commander().refusal().cloned())
    }

    /// All pipelines but those of senders that have sent nothing like a trace.
    fn devices(&self) -> impl Iterator<Item = &(usize, Pipeline)> {
        let (own, further) = self.pipelines.split_at(self.inlets.len());
        own.iter()
            .chain(further.iter().filter(|(_, it)| !is_idle(it)))
    }

    fn add_pipeline(&mut self, link: usize, device: DeviceOptions) -> Result<PathBuf, StoreError> {
        let dir = match device.name.as_str() {
            "" => self.options.dir.clone(),
            name => self.options.dir.join(name),
        };
        let pipeline = Pipeline::create((self.pipelines.len(), device), &dir, &self.options)?;
        self.pipelines.push((link, pipeline));
        let count = self.pipelines.len();
        self.pipelines
            .iter_mut()
            .for_each(|(_, it)| it.share(count, self.options.keep_bytes));
        Ok(dir)
    }

    /// The pipeline for a datagram, unless there are too many.
    fn route(&mut self, link: usize, sender: SocketAddr) -> Result<Option<usize>, StoreError> {
        let is_idle = |index: usize| is_idle(&self.pipelines[index].1);
        let number = match self.inlets[link].route(link, sender, self.now, is_idle) {
            Route::To(index) => return Ok(Some(index)),
            Route::Takeover(index) => {
                self.pipelines[index].1.change_sender(&mut self.shared)?;
                return Ok(Some(index));
            }
            Route::New(number) => number,
            Route::Nowhere => {
                let overrun = Input::Notice(Notice::Overrun { count: 1 });
                return self.pipelines[link]
                    .1
                    .take(&overrun, self.now, &mut self.shared)
                    .map(|()| None);
            }
        };
        let own = &self.options.devices[link];
        let name = format!("{}_sender{number}", own.name)
            .trim_start_matches('_')
            .to_owned();
        let message = format!("{sender} sends to this port too, and is stored apart, as {name}");
        self.add_pipeline(
            link,
            DeviceOptions {
                name,
                orders: Vec::new(),
                ..own.clone()
            },
        )?;
        self.inlets[link].add(sender, self.pipelines.len() - 1, self.now);
        self.warn(link, message)
            .map(|()| Some(self.pipelines.len() - 1))
    }

    fn warn(&mut self, link: usize, message: impl Into<String>) -> Result<(), StoreError> {
        let warning = Input::Notice(Notice::warning(message));
        self.pipelines[link]
            .1
            .take(&warning, self.now, &mut self.shared)
    }

    fn spread_alarms(&mut self) -> Result<(), StoreError> {
        if self.shared.conditions.now.is_some() {
            self.pipelines
                .iter_mut()
                .try_for_each(|(_, it)| it.catch_up(&mut self.shared))?;
            self.shared.conditions.alarms.clear();
        }
        Ok(())
    }

    /// Writes the packets and the logs, and then the summaries of those. It gives the whole one.
    fn write_out(&mut self, is_final: bool) -> Result<Summary, StoreError> {
        self.inlets
            .iter_mut()
            .for_each(|it| it.flush(&mut self.shared.disk));
        (self.pipelines.iter_mut()).try_for_each(|(_, it)| it.flush(is_final, &mut self.shared))?;
        self.shared.disk.wait()?;
        let (mut whole, mut files) = (Summary::new(), Vec::new());
        let is_alone = self.root.is_none() && self.devices().count() == 1;
        for (_, pipeline) in self.devices() {
            let (mut summary, name) = (pipeline.summary(), pipeline.name());
            summary
                .completeness
                .extend((!is_final).then_some(Flaw::Unfinished));
            if !name.is_empty() {
                files.push((pipeline.dir().join(SUMMARY_FILE), summary.to_json()));
            }
            match (is_alone, name) {
                (true, _) => whole = summary,
                (false, "") => whole.add(("sender1", "."), summary),
                (false, name) => whole.add((name, name), summary),
            }
        }
        files.push((self.options.dir.join(SUMMARY_FILE), whole.to_json()));
        files
            .iter()
            .try_for_each(|(path, text)| self.shared.disk.replace(path, text))?;
        Ok(whole)
    }

    /// Removes what was made for devices that gave no packet, so that the same command can be tried again.
    fn remove_unused(&mut self) -> Result<(), StoreError> {
        self.shared.disk.wait()?;
        for inlet in &mut self.inlets {
            inlet.forget_unread(&mut self.shared.disk)?;
            inlet.remove_if_empty();
        }
        let has_any = self.pipelines.iter().any(|(_, it)| it.has_packets());
        let is_unused = |(_, it): &mut (usize, Pipeline)| {
            let holds_the_others = has_any && it.name().is_empty();
            !it.has_packets() && !holds_the_others
        };
        let unused = Vec::from_iter(self.pipelines.extract_if(.., is_unused));
        unused
            .into_iter()
            .rev()
            .for_each(|(_, pipeline)| pipeline.remove());
        self.root
            .iter()
            .filter(|_| !has_any)
            .for_each(Folder::remove);
        Ok(())
    }
}

/// Whether it has had nothing like a trace.
fn is_idle(pipeline: &Pipeline) -> bool {
    !pipeline.has_packets()
        && matches!(
            pipeline.trouble(),
            Some(Trouble::Text(_) | Trouble::Noise { .. })
        )
}

/// Names for the bytes of a `device` that could not be read: beside the output folder, or else in it.
fn unread_names(dir: &Path, device: &str) -> impl Iterator<Item = PathBuf> {
    let name = move |number| {
        let parts = [
            device,
            "unread",
            &if number > 1 {
                format!("{number}")
            } else {
                String::new()
            },
        ];
        Vec::from_iter(parts.into_iter().filter(|it| !it.is_empty())).join("-") + ".bin"
    };
    let beside = (1..100).map(move |number| dir.with_added_extension(name(number)));
    beside.chain([dir.join(name(1))])
}
