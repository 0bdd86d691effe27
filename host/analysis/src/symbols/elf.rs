//! A firmware's ELF file: its symbols, its lines, its logs' formats and its checksum.

use std::fmt;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use gimli::{EndianArcSlice, RunTimeEndian};
use hwtrace_ctf as ctf;
use hwtrace_query::{Field, Lookup, Subject};
use object::{
    Architecture, Object, ObjectSection, ObjectSegment, ObjectSymbol, SectionKind, SymbolKind,
};

use super::printf::format_log;
use crate::figures::printable;
use crate::value::Value;

/// Where the generated headers put the formats, and the bounds of the code.
const LOG_SECTION: &str = ".hwtrace_log";
const BUILD_SECTION: &str = ".hwtrace_build";

/// No text that `%s` points to is shown longer, and no more code is summed.
const MOST_TEXT_BYTES: usize = 1024;
const MOST_CODE_BYTES: u64 = 1 << 28;

/// Why a file cannot give names to addresses.
#[derive(Debug, thiserror::Error)]
pub enum ElfError {
    /// It is of another format, or damaged.
    #[error("it cannot be read as an ELF file: {0}")]
    Unreadable(#[from] object::Error),
    /// It has not been linked, so its addresses are not those of any firmware.
    #[error("it is an object file, which has no addresses yet")]
    Unlinked,
    /// It has neither symbols nor formats.
    #[error("it is stripped: it has no symbols")]
    Stripped,
}

/// A firmware's ELF file. Threads can share it.
pub struct Elf {
    /// By their addresses. They do not overlap.
    symbols: Vec<Symbol>,
    lines: Option<Mutex<addr2line::Context<EndianArcSlice<RunTimeEndian>>>>,
    /// By the number that firmware sends for each; `None` where two have the same.
    formats: HashMap<u32, Option<String>>,
    /// The sections that the firmware cannot change, each with its address.
    constants: Vec<(u64, Vec<u8>)>,
    checksum: Option<u32>,
    is_foreign: AtomicBool,
}

struct Symbol {
    addresses: Range<u64>,
    name: String,
    is_code: bool,
}

/// Where an address lies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place<'a> {
    /// The function or the variable.
    pub symbol: &'a str,
    /// In bytes from the start of that.
    pub offset: u64,
    /// The source file and its line, if the file has that information. In code that was inlined,
    /// they are those of the innermost function.
    pub line: Option<(String, u32)>,
}

impl Place<'_> {
    /// `fw.c:42`, without the file's folder.
    pub fn short_line(&self) -> Option<String> {
        let (path, line) = self.line.as_ref()?;
        Some(format!("{}:{line}", path.rsplit(['/', '\\']).next()?))
    }
}

/// `main (fw.c:42)`, or without a line `main+0x1c`.
impl fmt::Display for Place<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.short_line(), self.offset) {
            (Some(line), _) => write!(f, "{} ({line})", self.symbol),
            (None, 0) => f.write_str(self.symbol),
            (None, offset) => write!(f, "{}+{offset:#x}", self.symbol),
        }
    }
}

impl fmt::Debug for Elf {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_struct("Elf").finish_non_exhaustive()
    }
}

impl Elf {
    /// Reads the bytes of a file.
    pub fn parse(bytes: &[u8]) -> Result<Self, ElfError> {
        let file = object::File::parse(bytes)?;
        if file.kind() == object::ObjectKind::Relocatable {
            return Err(ElfError::Unlinked);
        }
        let is_constant = |it: &object::Section| {
            matches!(
                it.kind(),
                SectionKind::Text | SectionKind::ReadOnlyData | SectionKind::ReadOnlyString
            )
        };
        // Sections of a damaged file may overlap, and so hold it many times over.
        let mut room = bytes.len();
        let constant = |section: object::Section| {
            let data = section.data().ok()?;
            room = room.checked_sub(data.len())?;
            Some((section.address(), data.to_vec()))
        };
        let elf = Self {
            symbols: symbols(&file),
            lines: lines(&file).map(Mutex::new),
            formats: formats(&file).unwrap_or_default(),
            constants: file
                .sections()
                .filter(is_constant)
                .filter_map(constant)
                .collect(),
            checksum: checksum(&file),
            is_foreign: AtomicBool::new(false),
        };
        match elf.has_symbols() || !elf.formats.is_empty() {
            true => Ok(elf),
            false => Err(ElfError::Stripped),
        }
    }

    /// Whether it can name addresses. A stripped file may still have its logs' formats.
    pub fn has_symbols(&self) -> bool {
        !self.symbols.is_empty()
    }

    /// Takes the checksum that firmware has traced, and tells whether that is this file's. From then
    /// until the next, the file of another build names nothing.
    pub fn meet_build(&self, checksum: u64) -> bool {
        let is_own = self.checksum.map(u64::from) == Some(checksum);
        self.is_foreign.store(!is_own, Ordering::Relaxed);
        is_own
    }

    /// Whether the last checksum was that of another build.
    pub fn is_foreign(&self) -> bool {
        self.is_foreign.load(Ordering::Relaxed)
    }

    /// Whether it has the format that firmware has sent this number for.
    pub fn has_format(&self, key: u64) -> bool {
        u32::try_from(key).is_ok_and(|key| self.formats.contains_key(&key))
    }

    fn symbol(&self, address: u64) -> Option<&Symbol> {
        let after = self
            .symbols
            .partition_point(|it| it.addresses.start <= address);
        let symbol = self.symbols[..after].last().filter(|_| !self.is_foreign());
        symbol.filter(|it| it.addresses.contains(&address))
    }

    /// The function that an address lies in.
    pub fn function(&self, address: u64) -> Option<&str> {
        Some(&self.symbol(address).filter(|it| it.is_code)?.name)
    }

    /// Where an address of code or data lies.
    pub fn place(&self, address: u64) -> Option<Place<'_>> {
        let symbol = self.symbol(address)?;
        let line = || {
            let lines = self.lines.as_ref()?.lock().ok()?;
            let location = lines.find_location(address).ok()??;
            Some((location.file?.to_owned(), location.line?))
        };
        Some(Place {
            symbol: &symbol.name,
            offset: address - symbol.addresses.start,
            line: symbol.is_code.then(line).flatten(),
        })
    }

    /// The place of a field's value, if that is an address.
    pub fn place_of(&self, field: &Field, value: &Value) -> Option<Place<'_>> {
        let address = value
            .integer()
            .filter(|_| field.lookup == Some(Lookup::Symbol))?;
        self.place(address as u64)
    }

    /// A log's line, or where an event's addresses lie. It has no control character. An event with a
    /// checksum is taken as by [`Elf::meet_build`].
    pub fn describe(&self, about: &Subject, event: &ctf::Event) -> Option<String> {
        let number = |field: &Field| Some(event.field(&field.name).ok()??.integer()? as u64);
        let describe = |(position, field): (usize, &Field)| match field.lookup? {
            Lookup::Symbol => Some(format!("{} in {}", field.name, self.place(number(field)?)?)),
            Lookup::Format => {
                let mut following = about.fields[position + 1..].iter().filter_map(number);
                let count = following.next()? as usize;
                self.log(
                    number(field)?,
                    &Vec::from_iter(following.take(count).map(|it| it as u32)),
                )
            }
            Lookup::Build => (!self.meet_build(number(field)?))
                .then(|| "the ELF file is of another build".into()),
        };
        let parts = Vec::from_iter(about.fields.iter().enumerate().filter_map(describe));
        (!parts.is_empty()).then(|| printable(&parts.join(", ")))
    }

    fn log(&self, key: u64, arguments: &[u32]) -> Option<String> {
        let format = self
            .formats
            .get(&key.try_into().ok()?)
            .filter(|_| !self.is_foreign())?
            .as_ref()?;
        let text_at = |address: u32| {
            self.constants.iter().find_map(|(start, bytes)| {
                let bytes =
                    bytes.get(usize::try_from(u64::from(address).checked_sub(*start)?).ok()?..)?;
                let length = bytes
                    .iter()
                    .take(MOST_TEXT_BYTES)
                    .position(|&byte| byte == 0)?;
                Some(String::from_utf8_lossy(&bytes[..length]).into_owned())
            })
        };
        Some(format_log(
            format.trim_end_matches(['\n', '\r']),
            arguments,
            text_at,
        ))
    }
}

fn symbols(file: &object::File) -> Vec<Symbol> {
    let symbol = |symbol: object::Symbol| {
        let section = file.section_by_index(symbol.section_index()?).ok()?;
        let (name, is_code) = (
            symbol.name().ok()?,
            section.kind() == SectionKind::Text && symbol.kind() != SymbolKind::Data,
        );
        let is_loaded = !matches!(
            section.kind(),
            SectionKind::Other | SectionKind::Metadata | SectionKind::Debug
        );
        // The assembler's own labels, and those that tell code from data, name nothing.
        let is_named = !name.is_empty() && !name.starts_with(['$', '.']);
        let is_thumb = is_code && file.architecture() == Architecture::Arm;
        let start = symbol.address() & !u64::from(is_thumb);
        // Code from an assembler may have no size. It then goes on until the next symbol.
        let end = match symbol.size() {
            0 if is_code => section.address().saturating_add(section.size()),
            size => start.saturating_add(size),
        };
        let name = || addr2line::demangle_auto(name.into(), None).into_owned();
        (is_loaded && is_named && start < end).then(|| {
            (
                symbol.size() == 0,
                Symbol {
                    addresses: start..end,
                    name: name(),
                    is_code,
                },
            )
        })
    };
    let mut all = Vec::from_iter(file.symbols().filter_map(symbol));
    all.sort_by_key(|(is_label, it)| (it.addresses.start, *is_label));
    let (mut symbols, mut sized_until) = (Vec::<Symbol>::new(), 0);
    for (is_label, symbol) in all {
        if symbol.addresses.start >= sized_until {
            if let Some(last) = symbols.last_mut() {
                last.addresses.end = last.addresses.end.min(symbol.addresses.start);
            }
            sized_until = if is_label { 0 } else { symbol.addresses.end };
            symbols.push(symbol);
        }
    }
    symbols
}

fn lines(file: &object::File) -> Option<addr2line::Context<EndianArcSlice<RunTimeEndian>>> {
    let endian = if file.is_little_endian() {
        RunTimeEndian::Little
    } else {
        RunTimeEndian::Big
    };
    let section = |id: gimli::SectionId| {
        let data = file
            .section_by_name(id.name())
            .map(|it| it.uncompressed_data())
            .transpose()?;
        Ok::<_, object::Error>(EndianArcSlice::new(
            Arc::from(data.unwrap_or_default()),
            endian,
        ))
    };
    addr2line::Context::from_dwarf(gimli::Dwarf::load(section).ok()?).ok()
}

/// Each is known by a hash of its text, as the generated headers work that out.
fn formats(file: &object::File) -> Option<HashMap<u32, Option<String>>> {
    let (section, mut formats) = (file.section_by_name(LOG_SECTION)?, HashMap::default());
    for text in section.data().ok()?.split_inclusive(|&byte| byte == 0) {
        let weighed = (1_u32..=128).zip(text).map(|(place, &byte)| {
            let weight = (place.wrapping_mul(0x85EB_CA6B) >> 7).wrapping_mul(0xC2B2_AE35) | 1;
            weight.wrapping_mul(byte.into())
        });
        let hash = weighed.fold(
            (text.len() as u32).wrapping_mul(0x9E37_79B1),
            u32::wrapping_add,
        );
        let text = String::from_utf8_lossy(&text[..text.len() - 1]);
        let known = formats
            .entry(hash)
            .or_insert_with(|| Some(text.to_string()));
        known.take_if(|known| *known != text);
    }
    Some(formats)
}

/// That which the firmware works out of its own code, if it does so and all of that is in the file.
fn checksum(file: &object::File) -> Option<u32> {
    let pointers = file.section_by_name(BUILD_SECTION)?.data().ok()?;
    let mut pointers = pointers
        .chunks_exact(if file.is_64() { 8 } else { 4 })
        .map(|bytes| {
            let join = |number: u64, &byte: &u8| number << 8 | u64::from(byte);
            if file.is_little_endian() {
                bytes.iter().rfold(0, join)
            } else {
                bytes.iter().fold(0, join)
            }
        });
    let (begin, end) = (pointers.next()?, pointers.next()?);
    let length = end
        .checked_sub(begin)
        .filter(|&length| length <= MOST_CODE_BYTES)?;
    let code = file
        .segments()
        .find_map(|it| it.data_range(begin, length).ok()?)?;
    Some(code.iter().fold(5381_u32, |sum, &byte| {
        sum.wrapping_mul(33) ^ u32::from(byte)
    }))
}
