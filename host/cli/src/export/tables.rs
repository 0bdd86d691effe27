//! A folder with a table for each type of event, and one for the losses.
//!
//! Rows wait in memory, and a file is open only while they are appended to it, so any number of
//! tables need one descriptor.

use std::collections::HashMap;
use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use hwtrace_ctf::Record;

use super::columns::{Cell, Column, Kind, Layout, Shape};
use super::names::{self, Names};
use super::origin::Origin;
use super::{Loss, PerClass, Sink};

const LOSSES: &str = "hwtrace_losses";

/// The rows that wait, in all tables together.
const WAITING_BYTES: usize = 64 << 20;

const SIGNED: Kind = Kind::Integer {
    bits: 64,
    signed: true,
};
const UNSIGNED: Kind = Kind::Integer {
    bits: 64,
    signed: false,
};

/// One table in some format.
pub trait Table: Sized {
    /// So many bytes of rows are worth writing.
    const BATCH_BYTES: usize;

    /// `path` lacks its extension.
    fn create(path: PathBuf, columns: &[Column]) -> Result<Self>;

    /// Each row has one cell for each column, in order.
    fn push(&mut self, column: usize, cell: Cell);

    fn end_row(&mut self);

    fn waiting_bytes(&self) -> usize;

    /// Writes the rows that wait, and frees their memory. There are so many `tables` in all.
    fn flush(&mut self, tables: usize) -> Result<()>;

    /// Called after the last flush.
    fn close(self) -> Result<()> {
        Ok(())
    }
}

pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    file?.write_all(bytes)
}

pub struct Tables<'a, T> {
    origins: &'a [Origin],
    /// With the index of the table.
    classes: PerClass<(Layout, usize)>,
    losses: Option<usize>,
    folder: Folder<'a, T>,
}

struct Folder<'a, T> {
    path: &'a Path,
    tables: Vec<T>,
    /// Events of all runs and streams share a table if their name and columns are the same.
    by_type: HashMap<(String, Vec<Column>), usize>,
    names: Names,
    waiting_bytes: usize,
    warnings: Vec<String>,
}

impl<'a, T: Table> Tables<'a, T> {
    pub fn new(origins: &'a [Origin], path: &'a Path) -> Self {
        let mut names = Names::default();
        names.claim(LOSSES);
        Self {
            origins,
            classes: PerClass::new(origins.len()),
            losses: None,
            folder: Folder {
                path,
                tables: Vec::new(),
                by_type: HashMap::new(),
                names,
                waiting_bytes: 0,
                warnings: Vec::new(),
            },
        }
    }
}

impl<T: Table> Folder<'_, T> {
    fn table_of(&mut self, event: &str, fields: &[Column], origin: &Origin) -> Result<usize> {
        let key = (event.to_owned(), fields.to_vec());
        if let Some(&index) = self.by_type.get(&key) {
            return Ok(index);
        }
        let stem = names::file_stem(event);
        let name = self.names.claim(&stem);
        if name != stem {
            let Origin { run, stream, .. } = origin;
            self.warnings.push(format!(
                "the table {stem} is taken by other events, so {event:?} of stream {stream:?} \
                 in {run:?} goes to {name}"
            ));
        }
        self.by_type.insert(key, self.tables.len());
        self.create(
            &name,
            Column::new("cycle", UNSIGNED, Shape::Optional),
            fields,
        )
    }

    /// Every table begins with the time, a `second` column, the run and the stream.
    fn create(&mut self, name: &str, second: Column, rest: &[Column]) -> Result<usize> {
        let mut columns = vec![
            Column::new("time_ns", SIGNED, Shape::Optional),
            second,
            Column::new("run", Kind::Text, Shape::One),
            Column::new("stream", Kind::Text, Shape::One),
        ];
        columns.extend_from_slice(rest);
        let mut names = Names::default();
        for column in &mut columns {
            column.name = names.claim(&column.name);
        }
        let table = T::create(self.path.join(name), &columns)?;
        self.waiting_bytes += table.waiting_bytes();
        self.tables.push(table);
        Ok(self.tables.len() - 1)
    }

    /// Adds a row. `rest` pushes the cells from the column that it is given on.
    #[inline]
    fn add_row(
        &mut self,
        table: usize,
        [time, second]: [Cell; 2],
        origin: &Origin,
        rest: impl FnOnce(&mut T, usize) -> Result<()>,
    ) -> Result<()> {
        let (count, table) = (self.tables.len(), &mut self.tables[table]);
        self.waiting_bytes -= table.waiting_bytes();
        table.push(0, time);
        table.push(1, second);
        table.push(2, Cell::text(&origin.run));
        table.push(3, Cell::text(&origin.stream));
        rest(table, 4)?;
        table.end_row();
        if table.waiting_bytes() >= T::BATCH_BYTES {
            table.flush(count)?;
        }
        self.waiting_bytes += table.waiting_bytes();
        if self.waiting_bytes > WAITING_BYTES {
            self.flush(WAITING_BYTES / 2 / count)?;
        }
        Ok(())
    }

    /// Flushes the tables in which more than `least_bytes` wait.
    fn flush(&mut self, least_bytes: usize) -> Result<()> {
        let count = self.tables.len();
        for table in &mut self.tables {
            if table.waiting_bytes() > least_bytes {
                self.waiting_bytes -= table.waiting_bytes();
                table.flush(count)?;
            }
        }
        Ok(())
    }
}

impl<T: Table> Sink for Tables<'_, T> {
    #[inline]
    fn event(&mut self, record: &Record) -> Result<()> {
        let (event, origin) = (&record.event, &self.origins[record.stream.index()]);
        let (layout, table) = self.classes.get(record, || {
            let layout = Layout::of(event);
            let table = (self.folder).table_of(&event.class().name, &layout.columns, origin)?;
            Ok((layout, table))
        })?;
        let times = match record.time {
            Some(time) => [Cell::Signed(time), Cell::Unsigned(event.clock())],
            None => [Cell::Null, Cell::Null],
        };
        self.folder.add_row(*table, times, origin, |table, first| {
            Ok(layout.read(event, |index, cell| table.push(first + index, cell))?)
        })
    }

    fn loss(&mut self, loss: &Loss) -> Result<()> {
        let table = match self.losses {
            Some(table) => table,
            None => {
                let until = Column::new("until_ns", SIGNED, Shape::Optional);
                let counts = ["events_discarded", "packets_lost"]
                    .map(|name| Column::new(name, UNSIGNED, Shape::Optional));
                *(self.losses).insert(self.folder.create(LOSSES, until, &counts)?)
            }
        };
        let times: [_; 2] = loss.between.unzip().into();
        let times = times.map(|time| time.map_or(Cell::Null, Cell::Signed));
        let origin = &self.origins[loss.stream];
        self.folder.add_row(table, times, origin, |table, first| {
            for (column, count) in (first..).zip([loss.events_discarded, loss.packets_lost]) {
                table.push(column, count.map_or(Cell::Null, Cell::Unsigned));
            }
            Ok(())
        })
    }

    fn finish(mut self) -> Result<Vec<String>> {
        self.folder.flush(0)?;
        self.folder.tables.into_iter().try_for_each(T::close)?;
        Ok(self.folder.warnings)
    }
}
