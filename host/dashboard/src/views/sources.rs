//! The sources of a device with a control channel, over whichever view is shown.

use hwtrace_capture::control::Device;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;

use super::parts;
use crate::scroll::Scroll;

const WIDTH: usize = 44;

pub fn draw(device: &Device, scroll: &mut Scroll, area: Rect, buffer: &mut Buffer) {
    let (sources, selected) = (&device.sources, scroll.index(device.sources.len()));
    let title = parts::title("Sources", selected, sources.len());
    let inner = parts::popup(title, [WIDTH, sources.len()], area, buffer);
    let seen = scroll.show(selected, sources.len(), inner.height.into());
    for (source, row) in sources[seen].iter().zip(inner.rows()) {
        let switch = if source.on {
            " ● on ".green()
        } else {
            " ○ off".yellow()
        };
        parts::ends(Line::from(source.name.as_str()), switch.into(), row, buffer);
    }
    parts::select(selected - scroll.top, inner, buffer);
}
