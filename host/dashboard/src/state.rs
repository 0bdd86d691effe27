//! Where the user is, and what each key does.

use hwtrace_analysis::sampled_field;
use hwtrace_capture::control::{After, Order};
use hwtrace_query::{Query, QueryError};
use ratatui::crossterm::event::{KeyCode, KeyEvent, KeyModifiers};

use crate::list::filter::Filter;
use crate::model::{Action, Model};
use crate::scroll::Scroll;
use crate::target::{self, Extreme, Place};
use crate::terminal::INTERRUPT;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum View {
    #[default]
    Overview,
    Streams,
    Signals,
    Spans,
    Events,
    Log,
    Threads,
    Waves,
    Buses,
    Profile,
}

impl View {
    const ALL: [Self; 10] = [
        Self::Overview,
        Self::Streams,
        Self::Signals,
        Self::Spans,
        Self::Events,
        Self::Log,
        Self::Threads,
        Self::Waves,
        Self::Buses,
        Self::Profile,
    ];

    /// Those that a model has, which the keys number from 1.
    pub fn all(model: &dyn Model) -> Vec<Self> {
        let statistics = model.statistics();
        let has = |view: &Self| match view {
            Self::Threads => !statistics.stats.threads().is_empty(),
            Self::Waves => statistics.subjects.iter().any(|it| it.is_wave),
            Self::Buses => !statistics.buses().is_empty(),
            Self::Profile => {
                statistics.elf.is_some()
                    && statistics
                        .subjects
                        .iter()
                        .any(|it| sampled_field(it).is_some())
            }
            _ => true,
        };
        Self::ALL.into_iter().filter(has).collect()
    }
}

/// What only the dashboard's owner can do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Request {
    /// Ends the capture, or the viewing.
    Quit,
    /// Sends this to the device.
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
    /// Why the condition in that was refused.
    pub refusal: Option<QueryError>,
    /// It stands in for the keys until the next one.
    pub message: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Question {
    Filter,
    Time,
    /// A condition for the device's trigger.
    Trigger,
}

impl State {
    /// That of the view that is shown.
    pub fn scroll(&mut self) -> &mut Scroll {
        &mut self.scrolls[self.view as usize]
    }

    pub fn press(&mut self, key: KeyEvent, model: &mut dyn Model) -> Option<Request> {
        self.message = None;
        if key == INTERRUPT {
            return Some(Request::Quit);
        }
        if self.prompt.is_some() {
            return self.answer(key, model).map(Request::Order);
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
            return self.switch(key.code, model).map(Request::Order);
        }
        match key.code {
            KeyCode::Char('q') => return Some(Request::Quit),
            KeyCode::Char('t') if model.is_live() => {
                let can_trigger = model.has_flight_recorder();
                let message = match can_trigger {
                    true => "Triggered. The log shows each window that is saved.",
                    false => "Everything is stored. A trigger needs --before.",
                };
                self.message = Some(message.into());
                return can_trigger.then_some(Request::Trigger);
            }
            KeyCode::Char(key @ ('s' | 'a' | 'T')) if model.is_live() => {
                return self.steer(key, model).map(Request::Order);
            }
            _ => {}
        }
        if let Some(action) = self.command(key.code, model) {
            self.message = model.act(action);
        }
        None
    }

    /// Opens the list of sources for `s`, asks for a condition for `T`, and arms the trigger for `a`.
    fn steer(&mut self, key: char, model: &dyn Model) -> Option<Order> {
        let refusal = match model.device().filter(|device| device.takes_orders()) {
            None => "That needs a device with control = true in its description.",
            Some(_) if key == 's' => {
                self.sources = Some(Scroll::default());
                return None;
            }
            Some(device) if key == 'T' && !device.is_programmable => {
                "That needs a device with programmable = true in its [trigger]."
            }
            Some(_) if key == 'T' => {
                let is_waves = self.view == View::Waves;
                let example = is_waves.then(|| target::condition(model, *self.scroll()));
                self.prompt = Some((Question::Trigger, example.flatten().unwrap_or_default()));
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
    fn switch(&mut self, key: KeyCode, model: &dyn Model) -> Option<Order> {
        use KeyCode::*;
        let (mut scroll, sources) = (self.sources.take()?, &model.device()?.sources);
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

    fn command(&mut self, key: KeyCode, model: &dyn Model) -> Option<Action> {
        use KeyCode::*;
        if let Some(items) = self.scroll().step_of(key) {
            return self.step(items);
        }
        if let (View::Waves, Some(place)) = (self.view, Place::of(key)) {
            let action = target::in_waves(model, *self.scroll(), place);
            self.message = action.as_ref().err().map(|&why| why.into());
            return action.ok();
        }
        let views = View::all(model);
        let at = views
            .iter()
            .position(|&view| view == self.view)
            .unwrap_or(0);
        match key {
            Char(digit @ '1'..='9') => self.view = *views.get(digit as usize - '1' as usize)?,
            Tab => self.view = views[(at + 1) % views.len()],
            BackTab => self.view = views[(at + views.len() - 1) % views.len()],
            Char('?') => self.shows_help = true,
            Char('/') => {
                self.view = View::Events;
                self.prompt = Some((Question::Filter, model.listing().filter.text().into()));
            }
            Char('g') if model.is_live() => return Some(Action::Jump(String::new())),
            Char('g') => self.prompt = Some((Question::Time, String::new())),
            Char(' ' | 'p') => return Some(Action::Pause),
            Char('+' | '=') => return Some(Action::Zoom(1)),
            Char('-' | '_') => return Some(Action::Zoom(-1)),
            Left | Char('h') => return Some(Action::Pan(-1)),
            Right | Char('l') => return Some(Action::Pan(1)),
            Enter => return self.open(model),
            Char('m') => return self.seek(Extreme::Most, model),
            Char('M') => return self.seek(Extreme::Least, model),
            Char('o') => return self.seek(Extreme::Open, model),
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
            // Keys may come faster than the list is first drawn.
            _ if scroll.length == 0 => {
                Some(scroll.selected.unwrap_or(0).saturating_add_signed(items))
            }
            _ => moved(scroll.index(scroll.length)),
        };
        None
    }

    /// Goes to the events around an extreme of the selected span or signal.
    fn seek(&mut self, extreme: Extreme, model: &dyn Model) -> Option<Action> {
        let scroll = *self.scroll();
        let moment = match self.view {
            View::Spans => target::of_span(model, &model.statistics().spans(), scroll, extreme),
            View::Buses => target::of_span(model, &model.statistics().buses(), scroll, extreme),
            View::Signals => target::of_signal(model, scroll, extreme),
            _ => return None,
        };
        self.message = moment.err().map(String::from);
        let moment = moment.ok()?;
        self.view = View::Events;
        Some(Action::Show(moment))
    }

    /// Goes into what is selected.
    fn open(&mut self, model: &dyn Model) -> Option<Action> {
        let scroll = *self.scroll();
        let action = match self.view {
            View::Overview | View::Profile => None,
            View::Signals => {
                self.is_solo ^= true;
                None
            }
            View::Events => {
                self.shows_detail ^= true;
                // The latest event is another one five times a second.
                return self.shows_detail.then_some(Action::Scroll(0));
            }
            View::Spans | View::Buses => return self.seek(Extreme::Longest, model),
            View::Streams => target::of_type(model, scroll).map(Action::Filter),
            View::Waves => Some(Action::Show(target::at_cursor(model, scroll))),
            View::Threads => target::of_thread(model, scroll).map(Action::Filter),
            // A live log has the host's times.
            View::Log if model.is_live() => return Some(Action::Jump(String::new())),
            View::Log => target::of_entry(model, scroll).map(Action::Show),
        }?;
        self.view = View::Events;
        Some(action)
    }

    fn answer(&mut self, key: KeyEvent, model: &mut dyn Model) -> Option<Order> {
        let (question, mut text) = self.prompt.take()?;
        let has_control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Esc => {
                self.refusal = None;
                return None;
            }
            KeyCode::Enter => match self.accept(question, &text, model) {
                Ok(order) => {
                    self.refusal = None;
                    return order;
                }
                Err(refusal) => self.refusal = Some(refusal),
            },
            KeyCode::Char('u') if has_control => text.clear(),
            KeyCode::Char('h') if has_control => drop(text.pop()),
            KeyCode::Backspace => drop(text.pop()),
            KeyCode::Char(letter) if !has_control => text.push(letter),
            _ => {}
        }
        self.prompt = Some((question, text));
        None
    }

    fn accept(
        &mut self,
        question: Question,
        text: &str,
        model: &mut dyn Model,
    ) -> Result<Option<Order>, QueryError> {
        let subjects = &model.statistics().subjects;
        let action = match question {
            Question::Time => Action::Jump(text.into()),
            Question::Filter => {
                let filter = Filter::new(text, subjects)?;
                model.admit(&filter)?;
                Action::Filter(filter)
            }
            Question::Trigger => {
                text.parse::<Query>()?.check(subjects)?;
                self.message = Some("Loading it. The log shows each firing.".into());
                return Ok(Some(Order::Trigger {
                    condition: text.into(),
                    after: After::Described,
                    once: false,
                }));
            }
        };
        self.message = model.act(action);
        Ok(None)
    }
}
