//! A dashboard that takes keys and draws into a buffer.

use ratatui::buffer::Buffer;
use ratatui::crossterm::event::KeyEvent;
use ratatui::layout::Rect;

use crate::model::Model;
use crate::state::{Request, State};
use crate::views;

/// What is shown, and where the user is in it.
pub struct Dashboard<M> {
    /// A running capture, or a stored trace.
    pub model: M,
    state: State,
}

impl<M: Model> Dashboard<M> {
    /// At the overview.
    pub fn new(model: M) -> Self {
        let state = State::default();
        Self { model, state }
    }

    /// Does what a key asks for, or else says what its owner must do.
    pub fn press(&mut self, key: KeyEvent) -> Option<Request> {
        self.state.press(key, &mut self.model)
    }

    /// Shows a message until the next key.
    pub fn say(&mut self, message: &str) {
        self.state.message = Some(message.into());
    }

    /// Brings the model up to date, and draws it.
    pub fn draw(&mut self, area: Rect, buffer: &mut Buffer) {
        views::draw(&mut self.model, &mut self.state, area, buffer);
    }
}
