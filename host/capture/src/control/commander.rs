//! Turns orders into commands, and sends each until the device has answered it.
//!
//! One command is under way at a time, so none overtakes another, and any may be repeated without harm.
//! Only the many parts of a condition go together, since each answer may wait behind a full link.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use hwtrace_analysis::LOADED_CAUSE;
use hwtrace_analysis::figures::printable;

use super::command::{Code, Command, NO_KEY};
use super::device::{Device, Report, Source, Trigger, TriggerState};
use super::flush::{Flush, Progress};
use super::load::Loader;
use super::order::{Order, Period, Refusal};
use super::start::Start;
use crate::layout::Layout;
use crate::notice::{Notice, Remedy};
use crate::options::DeviceOptions;
use crate::packet::Packet;

/// Each repeat waits twice as long as the last, from the first of these up to the second.
const REPEAT_AFTER: [Duration; 2] = [Duration::from_millis(250), Duration::from_secs(4)];

/// The emitter's own stream has room for the answers to so many commands, and to their repeats.
const MOST_TOGETHER: usize = 32;

/// How long the device may be silent before that is a warning.
const PATIENCE: Duration = Duration::from_secs(3);

/// A trigger that arms itself can fire faster than anyone reads. The trace has every firing.
const FIRING_NOTICE_INTERVAL: Duration = Duration::from_secs(1);

const UNANSWERED: &str = "the device does not answer commands; still trying\n\
    Check the way to it, such as the wire to `uart_rx`. JTAG's TCK may be 16 times its clock at most.";
const UNANNOUNCED: &str = "the device does not send its metadata when asked; still trying\n\
    That takes `control = true` in its description, and over JTAG a TCK of at most 16 times its clock.";

const ASK_METADATA: Command = Command::to_all(Code::Announce, 0);

/// What the capture should do now.
#[derive(Debug, Default)]
pub(crate) struct Step {
    pub send: Vec<u8>,
    pub notices: Vec<Notice>,
    /// The capture may end, once `send` has gone.
    pub is_done: bool,
}

#[derive(Default)]
pub(crate) struct Commander {
    layout: Option<Arc<Layout>>,
    device: Option<Device>,
    loader: Option<Loader>,
    /// The device's, if there are several.
    name: String,
    is_away: bool,
    start: Start,
    /// The last cycle before the start in which the trigger drained. The packet that was open then may close late.
    old_windows_end: u64,

    /// Those that the capture was started with, until the first metadata has been checked for them.
    first_orders: Vec<Order>,
    orders: VecDeque<Order>,
    /// The orders that are in force.
    settings: Vec<Order>,
    /// The first ones are under way if there is an `attempt`.
    commands: VecDeque<Command>,
    attempt: Option<Attempt>,
    /// The first metadata showed that the capture was started with a wrong order.
    refusal: Option<Refusal>,

    /// Whether a packet has come since the device was connected, and an answer.
    has_heard: (bool, bool),
    /// Whether another capture may have left settings that are yet to be undone.
    needs_defaults: bool,
    /// The commands that do so.
    defaults: Vec<Command>,
    /// The sources that this capture has ever had switched off.
    asked_off: Vec<String>,
    /// Whether the device has ever answered one of those.
    has_switched: bool,
    may_lack_a_source: bool,

    flushes_at_end: bool,
    flush: Option<Flush>,
    /// How many there have been, and the last, until it has been told.
    firings: u64,
    firing: Option<Notice>,
    /// The text of the condition that the device was last heard to start.
    running: Option<String>,
    next_firing_notice: Duration,
}

struct Attempt {
    /// How many commands it has.
    count: usize,
    began: Duration,
    next: Duration,
    has_warned: bool,
}

impl Commander {
    pub fn new(options: &DeviceOptions) -> Self {
        let mut commander = Self {
            first_orders: options.orders.clone(),
            name: options.name.clone(),
            flushes_at_end: options.flush,
            ..Self::default()
        };
        if let Some(layout) = &options.layout {
            commander.see_layout(layout);
        }
        commander
    }

    pub fn device(&self) -> Option<&Device> {
        self.device.as_ref()
    }

    pub fn refusal(&self) -> Option<&Refusal> {
        self.refusal.as_ref()
    }

    /// Whether a source has been off that this capture did not switch off, or nothing can tell.
    pub fn may_lack_a_source(&self) -> bool {
        self.may_lack_a_source
    }

    /// The first cycle of the trace, as far as the emitter's own events go.
    pub fn start_cycle(&self) -> u64 {
        self.start.cycle()
    }

    /// Whether a packet that it has seen is to be stored.
    #[inline]
    pub fn admits(&self, packet: &Packet) -> bool {
        let envelope = &packet.facts.envelope;
        let declared = |device: &Device| device.histories.get(envelope.stream_index).copied();
        let times = envelope.timestamp_begin.zip(envelope.timestamp_end);
        let Some((has_history, (begin, end))) = self.device.as_ref().and_then(declared).zip(times)
        else {
            return true;
        };
        self.start.admits(end.raw) && !(has_history && begin.raw < self.old_windows_end)
    }

    pub fn order(&mut self, order: Order) {
        if order.loads() && self.settings.is_empty() && !self.has_heard.0 {
            self.start = Start::Ahead(None);
        }
        if let Order::Switch { source, on: false } = &order
            && !self.asked_off.contains(source)
        {
            self.asked_off.push(source.clone());
        }
        self.orders.push_back(order);
    }

    /// Sends the settings again, for a device that may have been reset.
    fn insist(&mut self) {
        // The rest of a condition must not start without what the device may have forgotten.
        if self
            .commands
            .iter()
            .any(|it| it.code == Code::Set && !self.defaults.contains(it))
        {
            self.commands.clear();
            self.attempt = None;
        }
        for setting in self.settings.drain(..).rev() {
            self.orders.push_front(setting);
        }
    }

    pub fn see_notice(&mut self, notice: &Notice) {
        match notice {
            Notice::Disconnected { .. } => self.is_away = true,
            Notice::Reconnected { .. } => {
                (self.is_away, self.has_heard) = (false, (false, false));
                self.insist();
            }
            _ => {}
        }
    }

    pub fn see_layout(&mut self, layout: &Arc<Layout>) {
        let is_first = self.layout.replace(Arc::clone(layout)).is_none();
        self.device = Device::of(layout.metadata());
        self.loader = self
            .device
            .as_ref()
            .map(|it| Loader::new(layout, &self.name, it.hz));
        self.commands.clear();
        (self.attempt, self.has_heard) = (None, (false, false));
        self.insist();
        if is_first {
            let flush = self.flushes_at_end.then_some(&Order::Announce);
            let mut orders = self.first_orders.iter().chain(flush).enumerate();
            self.refusal = orders.find_map(|(index, order)| {
                self.commands_for(order, &self.first_orders[..index]).err()
            });
        }
        if self.refusal.is_some() {
            self.orders.clear();
        }
    }

    #[inline]
    pub fn see_packet(&mut self, packet: &Packet) {
        if self.start == Start::Ahead(None) && !self.sets_registers() {
            self.start = Start::AtOnce;
        }
        if self.device.is_some() {
            self.follow(packet);
        }
    }

    /// Whether any order does. A wave without lanes needs none to be watched.
    fn sets_registers(&self) -> bool {
        let orders = self.orders.iter().chain(&self.settings);
        let mut commands = orders.flat_map(|it| self.commands_for(it, &[])).flatten();
        commands.any(|it| it.code == Code::Set)
    }

    fn follow(&mut self, packet: &Packet) {
        let envelope = &packet.facts.envelope;
        let times = envelope.timestamp_begin.zip(envelope.timestamp_end);
        let (Some(layout), Some(device), Some((begin, end))) =
            (self.layout.clone(), &mut self.device, times)
        else {
            return;
        };
        // A device that is heard from its reset on reports all that it has ever been told.
        if !std::mem::replace(&mut self.has_heard.0, true) {
            self.needs_defaults = envelope.packet_seq_num.is_some_and(|count| count.raw > 0);
        }
        let last_end = std::mem::replace(&mut device.ends[envelope.stream_index], end.raw);
        if envelope.stream_index < device.histories.len() {
            return;
        }
        self.start.pass(end.raw, packet.facts.arrival, device.hz);
        if end.raw <= last_end {
            device.was_reset();
            self.old_windows_end = 0;
            self.start = if self.start.is_ahead() {
                Start::Ahead(None)
            } else {
                Start::AtOnce
            };
            self.insist();
        }
        let events = layout.decoder.events(&packet.bytes, envelope, begin.raw);
        for event in events.into_iter().flatten().flatten() {
            if let Some(report) = Report::of(&event) {
                self.hear(report, event.clock());
            }
        }
    }

    fn hear(&mut self, report: Report, cycle: u64) {
        let Some(device) = &mut self.device else {
            return;
        };
        match report {
            Report::Obeyed(command, was_off) => {
                device.obeyed(command);
                self.start.hear();
                let is_off = device
                    .sources
                    .iter()
                    .any(|it| !it.on && !is_asked_off(&self.asked_off, &it.name));
                let is_first = !std::mem::replace(&mut self.has_heard.1, true);
                let is_lacking = is_off || is_first && was_off && !self.has_switched;
                self.may_lack_a_source |= is_lacking && !self.start.is_ahead();
                if command == Start::MARK && self.start.is_ahead() {
                    self.start = Start::At(cycle);
                }
                if command.code == Code::Set && device.is_running() {
                    self.running = self
                        .settings
                        .iter()
                        .find_map(Order::trigger_text)
                        .map(printable);
                }
                self.has_switched |= command.code == Code::Disable;
                self.needs_defaults |= is_off && command.code == Code::Disable;
                if let Some(attempt) = &mut self.attempt
                    && let Some(index) = self
                        .commands
                        .iter()
                        .take(attempt.count)
                        .position(|it| *it == command)
                {
                    self.commands.remove(index);
                    attempt.count -= 1;
                    self.attempt.take_if(|it| it.count == 0);
                }
                if let Some(flush) = self.flush.as_mut().filter(|_| command == Flush::COMMAND) {
                    flush.obeyed(cycle);
                }
            }
            Report::Trigger(now) => {
                if now.state == TriggerState::Draining && self.start.is_ahead() {
                    self.old_windows_end = cycle;
                }
                let is_new = |before: &Trigger| before.count != now.count;
                let is_loaded = now.cause == LOADED_CAUSE;
                let cause = if is_loaded {
                    self.running.clone()
                } else {
                    Some(now.cause.clone())
                };
                let has_fired =
                    now.state == TriggerState::Fired && device.trigger.iter().any(is_new);
                if let Some(cause) = cause.filter(|_| has_fired && !self.start.is_ahead()) {
                    self.firings += 1;
                    let firings = self.firings;
                    self.firing = Some(Notice::DeviceTriggered {
                        cause,
                        cycle,
                        firings,
                    });
                }
                device.is_spent |= has_fired && is_loaded && device.fires_once();
                device.trigger = Some(now);
            }
        }
    }

    /// What to do when the capture has run for `now`. Unless it `hears` more packets, it waits for nothing.
    /// After a step that is done there is no other.
    pub fn step(&mut self, now: Duration, is_stopping: bool, hears: bool) -> Step {
        let mut step = Step::default();
        if self.refusal.is_some() || is_stopping && !(hears && self.awaits_flush(now, &mut step)) {
            self.leave(&mut step);
        } else if !self.is_away {
            self.plan(&mut step);
            self.send(now, &mut step);
        }
        if step.is_done || now >= self.next_firing_notice && self.firing.is_some() {
            step.notices.extend(self.firing.take());
            self.next_firing_notice = now + FIRING_NOTICE_INTERVAL;
        }
        step
    }

    fn commands_for(&self, order: &Order, settings: &[Order]) -> Result<Vec<Command>, Refusal> {
        let (device, loader) = self
            .device
            .as_ref()
            .zip(self.loader.as_ref())
            .ok_or(Refusal::NoChannel)?;
        Ok([device.commands(order)?, loader.commands(order, settings)?].concat())
    }

    fn plan(&mut self, step: &mut Step) {
        if self.layout.is_none() {
            if self.commands.is_empty() && !self.orders.is_empty() {
                self.commands.push_back(ASK_METADATA);
            }
            return;
        }
        let mut planned = Vec::new();
        while let Some(mut order) = self.orders.pop_front() {
            (self.settings.iter()).for_each(|earlier| order.inherit(earlier));
            let commands = self.commands_for(&order, &self.settings);
            if let Some(device) = self.device.as_mut().filter(|_| order.loads()) {
                device.refusal = commands.as_ref().err().map(ToString::to_string);
            }
            match commands {
                Ok(commands) => planned.extend(commands),
                Err(refusal) => {
                    step.warn(refusal.to_string());
                    continue;
                }
            }
            self.settings.retain(|earlier| !order.overrides(earlier));
            self.settings.extend(order.is_setting().then_some(order));
        }
        let Some(device) = self.device.as_ref().filter(|it| it.takes_orders()) else {
            return;
        };
        if self.start.is_ahead() && !self.commands.contains(&Start::MARK) {
            let is_on =
                |&(source, _): &(&Source, u16)| !is_asked_off(&self.asked_off, &source.name);
            let on = device.sources.iter().zip(1..).find(is_on).map(|(_, id)| id);
            Start::mark(&mut planned, on);
        }
        self.commands.extend(planned);
        if std::mem::take(&mut self.needs_defaults) {
            self.defaults = device.defaults(&self.settings);
            let undo = |it: &Loader| it.undo(|is_alike| !self.settings.iter().any(is_alike));
            self.defaults.extend(self.loader.iter().flat_map(undo));
            // They come before a start, so that the trace has nothing from under another capture's settings.
            let under_way = self.attempt.as_ref().map_or(0, |it| it.count);
            let later = self.commands.split_off(if self.start.is_ahead() {
                under_way
            } else {
                self.commands.len()
            });
            self.commands
                .extend(self.defaults.iter().copied().chain(later));
        }
    }

    fn send(&mut self, now: Duration, step: &mut Step) {
        let together = self.commands.iter().take_while(|it| it.is_unordered());
        let count = together.take(MOST_TOGETHER).count().max(1);
        let Some(command) = self.commands.front_mut() else {
            return;
        };
        let device = self.device.as_ref();
        let attempt = self.attempt.get_or_insert_with(|| {
            // These name the firing that they follow, so that a repeat cannot touch the next.
            if matches!(command.code, Code::Arm | Code::Fire) {
                let trigger = device.and_then(|device| device.trigger.as_ref());
                command.value = trigger.map_or(0, |trigger| trigger.count.into());
            }
            Attempt {
                count,
                began: now,
                next: now,
                has_warned: false,
            }
        });
        let waited = now - attempt.began;
        if now >= attempt.next {
            let key = device.map_or(NO_KEY, |device| device.key);
            step.send.extend(
                self.commands
                    .iter()
                    .take(attempt.count)
                    .flat_map(|it| it.frame(key)),
            );
            attempt.next = now + waited.clamp(REPEAT_AFTER[0], REPEAT_AFTER[1]);
        }
        if waited >= PATIENCE && !attempt.has_warned {
            attempt.has_warned = true;
            self.may_lack_a_source |= self.defaults.contains(&self.commands[0]);
            step.notices.push(match device {
                Some(_) => Notice::warning(UNANSWERED),
                None => Notice::advice(UNANNOUNCED, Remedy::GiveMetadata),
            });
        }
    }

    fn awaits_flush(&mut self, now: Duration, step: &mut Step) -> bool {
        let device = self.device.as_ref().filter(|device| device.takes_orders());
        // What a loaded trigger has caught is the capture's answer, so its last window is not cut.
        let is_loaded =
            device.is_some_and(Device::is_running) && self.settings.iter().any(Order::is_trigger);
        let flushes = self.flushes_at_end || is_loaded || self.flush.is_some();
        let Some(device) = device.filter(|_| flushes && !self.is_away) else {
            return false;
        };
        let flush = self.flush.get_or_insert_with(|| {
            self.commands
                .extend(Loader::HOLD.into_iter().filter(|_| is_loaded));
            self.commands.push_back(Flush::COMMAND);
            Flush::begin(device, now)
        });
        match flush.progress(device, now) {
            Progress::Waiting => return true,
            Progress::Finished => {}
            Progress::GivenUp => {
                step.warn("the flush did not finish, so the last events may be missing")
            }
        }
        false
    }

    /// Undoes the settings, so that the next capture lacks nothing that it did not ask to.
    fn leave(&mut self, step: &mut Step) {
        step.is_done = true;
        let is_own =
            |command: &Command| *command != Flush::COMMAND && !self.defaults.contains(command);
        if self.refusal.is_none() && !self.orders.is_empty() || self.commands.iter().any(is_own) {
            step.warn("the capture ended before the device had answered every command");
        }
        if self.running.is_some() && self.firings == 0 {
            step.warn("the device's trigger never fired");
        }
        let Some(device) = self.device.as_ref().filter(|_| !self.is_away) else {
            return;
        };
        let undo = |setting: &Order| match setting {
            Order::Switch { on: false, .. } => Some(Code::Enable),
            Order::Period { period, .. } if *period != Period::Described => Some(Code::Period),
            _ => None,
        };
        for code in [Code::Period, Code::Enable] {
            if self
                .settings
                .iter()
                .any(|setting| undo(setting) == Some(code))
            {
                step.send.extend(Command::to_all(code, 0).frame(device.key));
            }
        }
        let undo = |it: &Loader| it.undo(|is_alike| self.settings.iter().any(is_alike));
        let mut commands = Vec::from_iter(self.loader.iter().flat_map(undo));
        let is_loaded = |it: &&Trigger| it.cause == LOADED_CAUSE && !commands.is_empty();
        let firing = device.trigger.as_ref().filter(is_loaded);
        commands.extend(firing.map(|it| Command::to_all(Code::Arm, it.count.into())));
        step.send
            .extend(commands.into_iter().flat_map(|it| it.frame(device.key)));
    }
}

fn is_asked_off(asked_off: &[String], name: &str) -> bool {
    (asked_off.iter()).any(|it| [name, Order::EVERY_SOURCE].contains(&&**it))
}

impl Step {
    fn warn(&mut self, message: impl Into<String>) {
        self.notices.push(Notice::warning(message));
    }
}
