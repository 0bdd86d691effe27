//! `--order`: how a span's events are paired, in place of what the metadata says.

use hwtrace_analysis::{Order, Orders};

#[derive(clap::Args)]
#[group(id = "orders")]
pub struct Args {
    /// Pair this span so: an end closes the oldest open begin of its tag (SPAN=in-order), or the
    /// latest (SPAN=nested); may be repeated
    #[arg(long, value_name = "SPAN=ORDER", value_parser = order)]
    order: Vec<(String, Order)>,
}

impl Args {
    pub fn orders(&self) -> Orders {
        self.order.clone()
    }
}

fn order(text: &str) -> Result<(String, Order), &'static str> {
    let parsed = text.rsplit_once('=').and_then(|(span, order)| {
        let order = Order::named(&order.trim().to_lowercase().replace(['_', ' '], "-"))?;
        Some((span.trim().to_owned(), order))
    });
    parsed.ok_or("write SPAN=in-order or SPAN=nested")
}
