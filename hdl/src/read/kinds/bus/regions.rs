//! Named ranges of addresses.

use std::ops::RangeInclusive;

use crate::read::error::Fault;
use crate::read::field::integer;
use crate::read::toml_value::Value;

/// The label of the addresses that are in no region.
pub const OTHER: &str = "other";
/// Each has its own buckets in the histograms' RAM.
const MAX_REGIONS: usize = 30;
const EXAMPLE: &str = "regions = { ram = \"0x0..0x10000\" }";

pub struct Region {
    pub name: String,
    pub addresses: RangeInclusive<u64>,
}

/// In the order of their addresses.
pub fn read(table: Option<Value>, address_bits: u32) -> Result<Vec<Region>, Fault> {
    let Some(table) = table else {
        return Ok(Vec::new());
    };
    let entries = table.entries();
    let entries = entries
        .ok_or_else(|| table.fault("`regions` needs a table here", format!("write {EXAMPLE}")))?;
    let mut regions = Vec::new();
    for (name, value) in entries {
        if name == OTHER || name.is_empty() || name.contains(char::is_control) {
            let help = format!(
                "choose printable text; `{OTHER}` is for the addresses that are in no region"
            );
            return Err(value.fault(format!("a region cannot have the name {name:?}"), help));
        }
        let (name, addresses) = (name.to_owned(), range(value, address_bits)?);
        regions.push((Region { name, addresses }, value));
        if regions.len() > MAX_REGIONS {
            return Err(table.fault(
                format!("a bus has at most {MAX_REGIONS} regions"),
                "join some",
            ));
        }
    }
    regions.sort_by_key(|(region, value)| (*region.addresses.start(), value.offset()));
    for [(low, _), (high, value)] in regions.array_windows() {
        let (start, end) = (
            high.addresses.start(),
            low.addresses.end().min(high.addresses.end()),
        );
        if start <= end {
            let cause = format!(
                "`{}` overlaps `{}`, from {start:#x} to {end:#x}",
                high.name, low.name
            );
            return Err(value.fault(
                cause,
                "give each address to one region; the number after `..` is not in it",
            ));
        }
    }
    Ok(regions.into_iter().map(|(region, _)| region).collect())
}

/// Reads `0x100..0x200`, or `0x100..=0x1ff`.
fn range(value: Value, address_bits: u32) -> Result<RangeInclusive<u64>, Fault> {
    let word = value.word();
    let ends = word.split_once("..").and_then(|(first, end)| {
        let after = match end.strip_prefix('=') {
            Some(last) => integer(last)?.checked_add(1)?,
            None => integer(end)?,
        };
        Some((integer(first)?, after))
    });
    let help = "write its first address and the one after its last, as in \"0x1000..0x2000\"";
    match ends {
        None | Some((..0, _)) => Err(value.fault("this is not a range of addresses", help)),
        Some((first, after)) if after <= first => Err(value.fault("this range is empty", help)),
        Some((_, after)) if after > 1 << address_bits => {
            let cause = format!("this range does not fit an address of {address_bits} bits");
            Err(value.fault(cause, "shorten it, or raise `address`"))
        }
        Some((first, after)) => Ok(first as u64..=(after - 1) as u64),
    }
}
