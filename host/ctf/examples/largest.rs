//! Finds the event in which an integer field is largest.
//!
//! `cargo run -p hwtrace-ctf --example largest -- host/ctf/examples/trace celsius`

use std::error::Error;

use hwtrace_ctf::{Item, Trace};

fn main() -> Result<(), Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [folder, field] = &arguments[..] else {
        return Err("usage: largest DIR FIELD".into());
    };
    let (mut reader, mut largest) = (Trace::open(folder)?.reader(), None);
    while let Some(item) = reader.read()? {
        match item {
            Item::Event(record) => {
                let value = record.event.field(field)?.and_then(|value| value.integer());
                largest = largest.max(value.map(|value| (value, record.event.clock())));
            }
            Item::Notice(notice) => {
                eprintln!("{}: {}", notice.path.display(), notice.kind)
            }
        }
    }
    let (value, cycle) = largest.ok_or("no event has such a field")?;
    println!("{field} = {value} at cycle {cycle}");
    Ok(())
}
