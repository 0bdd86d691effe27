//! Where the user is, and what each key does.

use hwtrace_capture::control::Order;
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use super::filter::Filter;
use super::subject::{Action, Subject};
use super::terminal::INTERRUPT;
use super::views::streams;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Overview,
    Streams,
    Signals,
    Spans,
    Events,
    Log,
}

impl View {
    pub const ALL: [Self; 6] = [
        Self::Overview,
        Self::Streams,
        Self::Signals,
        Self::Spans,
        Self::Events,
        Self::Log,
    ];
}

/// What only the dashboard's owner can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    Quit,
    Order(Order),
    /// Has the flight recorder save its history.
    Trigger,
}

#[derive(Default)]
pub struct State {
    pub view: View,
    scrolls: [Scroll; View::ALL.len()],
    pub shows_help: bool,
    /// The list of the device's sources, while it is open.
    pub sources: Option<Scroll>,
    /// Whether an event's fields are shown in full, and whether one signal has all the room.
    pub shows_detail: bool,
    pub is_solo: bool,
    pub prompt: Option<(Question, String)>,
    /// It stands in for the keys until the next one.
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Filter,
    Time,
}

/// The place in a view's list.
#[derive(Clone, Copy, Default)]
pub struct Scroll {
    /// `None` is the first item, or in the log the latest.
    pub selected: Option<usize>,
    pub top: usize,
    /// How many items there were, and how many could be seen.
    length: usize,
    room: usize,
}

impl Scroll {
    /// Scrolls as little as will show `selected`, and gives the items that are seen.
    pub fn show(&mut self, selected: usize, length: usize, room: usize) -> std::ops::Range<usize> {
        (self.length, self.room) = (length, room);
        let top = self
            .top
            .min(selected)
            .max((selected + 1).saturating_sub(room));
        self.top = top.min(length.saturating_sub(room));
        self.top..length.min(self.top + room)
    }

    /// By how many items a key moves, if it does.
    fn step_of(&self, key: KeyCode) -> Option<isize> {
        let page = self.room.max(1) as isize;
        Some(match key {
            KeyCode::Up | KeyCode::Char('k') => -1,
            KeyCode::Down | KeyCode::Char('j') => 1,
            KeyCode::PageUp => -page,
            KeyCode::PageDown => page,
            KeyCode::Home => isize::MIN,
            KeyCode::End => isize::MAX,
            _ => return None,
        })
    }

    /// The selected one of `length` items.
    pub fn index(&self, length: usize) -> usize {
        self.selected.unwrap_or(0).min(length.saturating_sub(1))
    }
}

impl State {
    /// That of the view that is shown.
    pub fn scroll(&mut self) -> &mut Scroll {
        &mut self.scrolls[self.view as usize]
    }

    pub fn press(&mut self, key: KeyEvent, subject: &mut dyn Subject) -> Option<Request> {
        self.message = None;
        if key == INTERRUPT {
            return Some(Request::Quit);
        }
        if self.prompt.is_some() {
            self.message = self.answer(key).and_then(|action| subject.act(action));
            return None;
        }
        if key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT)
        {
            return None;
        }
        // Whoever closes the help with `q` does not mean to end a day's capture.
        let is_closing = matches!(key.code, KeyCode::Char('q' | '?') | KeyCode::Esc);
        if std::mem::take(&mut self.shows_help) && is_closing {
            return None;
        }
        if self.sources.is_some() {
            return self.switch(key.code, subject).map(Request::Order);
        }
        match key.code {
            KeyCode::Char('q') => return Some(Request::Quit),
            KeyCode::Char('t') if subject.is_live() => {
                let can_trigger = subject.has_flight_recorder();
                let message = match can_trigger {
                    true => "Triggered. The log shows each window that is saved.",
                    false => "Everything is stored. A trigger needs --before.",
                };
                self.message = Some(message.into());
                return can_trigger.then_some(Request::Trigger);
            }
            KeyCode::Char(key @ ('s' | 'a')) if subject.is_live() => {
                return self.steer(key, subject).map(Request::Order);
            }
            _ => {}
        }
        self.message = self
            .command(key.code, subject)
            .and_then(|action| subject.act(action));
        None
    }

    /// Opens the list of sources for `s`, and arms the trigger for `a`.
    fn steer(&mut self, key: char, subject: &dyn Subject) -> Option<Order> {
        let refusal = match subject.device().filter(|device| device.takes_orders()) {
            None => "That needs a device with control = true in its description.",
            Some(_) if key == 's' => {
                self.sources = Some(Scroll::default());
                return None;
            }
            Some(device) if !device.has_trigger => {
                "That needs a device with a [trigger] in its description."
            }
            Some(_) => {
                self.message = Some("Arming the trigger.".into());
                return Some(Order::Arm);
            }
        };
        self.message = Some(refusal.into());
        None
    }

    /// Takes a key in the list of sources. A switch shows once the device has answered.
    fn switch(&mut self, key: KeyCode, subject: &dyn Subject) -> Option<Order> {
        use KeyCode::*;
        let (mut scroll, sources) = (self.sources.take()?, &subject.device()?.sources);
        let at = scroll.index(sources.len());
        scroll.selected = Some(match key {
            Esc | Char('s' | 'q') => return None,
            _ => at.saturating_add_signed(scroll.step_of(key).unwrap_or(0)),
        });
        self.sources = Some(scroll);
        let source = sources
            .get(at)
            .filter(|_| matches!(key, Enter | Char(' ')))?;
        Some(Order::Switch {
            source: source.name.clone(),
            on: !source.on,
        })
    }

    fn command(&mut self, key: KeyCode, subject: &dyn Subject) -> Option<Action> {
        use KeyCode::*;
        if let Some(items) = self.scroll().step_of(key) {
            return self.step(items);
        }
        let views = View::ALL.len();
        match key {
            Char(digit @ '1'..='6') => self.view = View::ALL[digit as usize - '1' as usize],
            Tab => self.view = View::ALL[(self.view as usize + 1) % views],
            BackTab => self.view = View::ALL[(self.view as usize + views - 1) % views],
            Char('?') => self.shows_help = true,
            Char('/') => {
                self.view = View::Events;
                self.prompt = Some((Question::Filter, subject.listing().filter.text().into()));
            }
            Char('g') if subject.is_live() => return Some(Action::Jump(String::new())),
            Char('g') => self.prompt = Some((Question::Time, String::new())),
            Char(' ' | 'p') => return Some(Action::Pause),
            Char('+' | '=') => return Some(Action::Zoom(1)),
            Char('-' | '_') => return Some(Action::Zoom(-1)),
            Left | Char('h') => return Some(Action::Pan(-1)),
            Right | Char('l') => return Some(Action::Pan(1)),
            Enter => return self.open(subject),
            Esc if self.view == View::Signals => self.is_solo = false,
            Esc if self.view == View::Events && self.shows_detail => self.shows_detail = false,
            Esc if self.view == View::Events => return Some(Action::Filter(Filter::default())),
            _ => {}
        }
        None
    }

    fn step(&mut self, items: isize) -> Option<Action> {
        let view = self.view;
        let scroll = self.scroll();
        let last = scroll.length.saturating_sub(1);
        let moved = |from: usize| Some(from.saturating_add_signed(items).min(last));
        scroll.selected = match view {
            View::Events => return Some(Action::Scroll(items)),
            View::Log => moved(scroll.selected.unwrap_or(last)).filter(|&at| at < last),
            _ => moved(scroll.index(scroll.length)),
        };
        None
    }

    /// Goes into what is selected.
    fn open(&mut self, subject: &dyn Subject) -> Option<Action> {
        let (scroll, digest) = (*self.scroll(), subject.digest());
        let action = match self.view {
            View::Overview => None,
            View::Signals => {
                self.is_solo ^= true;
                None
            }
            View::Events => {
                self.shows_detail ^= true;
                // The latest event is another one five times a second.
                return self.shows_detail.then_some(Action::Scroll(0));
            }
            View::Streams => {
                let items = streams::items(digest);
                let (stream, kind) = *items.get(scroll.index(items.len()))?;
                let name = kind.map_or("", |kind| &digest.kinds[kind].name);
                Some(Action::Filter(Filter::of_kind(
                    digest.name_of(stream),
                    name,
                )))
            }
            View::Spans => {
                let span = *digest
                    .sorted_spans()
                    .get(scroll.index(digest.spans.len()))?;
                span.longest
                    .map(|(latency, begin)| Action::Show(begin, Some(latency)))
            }
            View::Log => {
                let log = subject.log();
                let entry = scroll.selected.map_or(log.last(), |at| log.get(at))?;
                Some(Action::Show(entry.time, None))
            }
        }?;
        if !subject.is_live() || matches!(action, Action::Filter(_)) {
            self.view = View::Events;
        }
        Some(action)
    }

    fn answer(&mut self, key: KeyEvent) -> Option<Action> {
        let (question, mut text) = self.prompt.take()?;
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Esc => return None,
            KeyCode::Enter if question == Question::Time => return Some(Action::Jump(text)),
            KeyCode::Enter => return Some(Action::Filter(Filter::new(&text))),
            KeyCode::Char('u') if has_control => text.clear(),
            KeyCode::Char('h') if has_control => drop(text.pop()),
            KeyCode::Backspace => drop(text.pop()),
            KeyCode::Char(letter) if !has_control => text.push(letter),
            _ => {}
        }
        self.prompt = Some((question, text));
        None
    }
}
