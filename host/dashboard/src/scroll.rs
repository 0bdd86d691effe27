//! The place in a view's list.

use ratatui::crossterm::event::KeyCode;

#[derive(Clone, Copy, Default)]
pub struct Scroll {
    /// `None` is the first item, or in the log the latest.
    pub selected: Option<usize>,
    pub top: usize,
    /// How many items there were, and how many could be seen.
    pub length: usize,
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
    pub fn step_of(&self, key: KeyCode) -> Option<isize> {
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
