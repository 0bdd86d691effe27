//! Names the tables, and bounds the rows that wait in memory.

use std::path::Path;

use hwtrace_analysis::Stream;

use super::table::Table;
use crate::columns::Column;
use crate::error::{Result, Warning};
use crate::names::{self, Names};

/// The rows that wait, in all tables together.
const WAITING_BYTES: usize = 64 << 20;

/// The position of a table in its folder.
pub type TableId = usize;

pub struct Folder<'a, T> {
    path: &'a Path,
    tables: Vec<T>,
    names: Names,
    waiting_bytes: usize,
    warnings: Vec<Warning>,
}

impl<'a, T: Table> Folder<'a, T> {
    /// No event is given one of the `reserved` names.
    pub fn new(path: &'a Path, reserved: &[&str]) -> Self {
        Self {
            path,
            tables: Vec::new(),
            names: Names::beside(reserved),
            waiting_bytes: 0,
            warnings: Vec::new(),
        }
    }

    /// A free name for the table of an event or a span that was first met in `stream`.
    pub fn claim(&mut self, subject: &str, stream: &Stream) -> String {
        let stem = names::file_stem(subject);
        let name = self.names.claim(&stem);
        if name != stem {
            self.warnings.push(Warning::TableRenamed {
                subject: subject.to_owned(),
                place: (stream.name.clone(), stream.run.clone()),
                taken: stem,
                table: name.clone(),
            });
        }
        name
    }

    pub fn create(&mut self, name: &str, mut columns: Vec<Column>) -> Result<TableId> {
        Column::tell_apart(&mut columns);
        let table = T::create(self.path.join(name), &columns)?;
        self.waiting_bytes += table.waiting_bytes();
        self.tables.push(table);
        Ok(self.tables.len() - 1)
    }

    /// Has `push` give a table the cells of one more row.
    #[inline(always)]
    pub fn add_row(&mut self, id: TableId, push: impl FnOnce(&mut T) -> Result<()>) -> Result<()> {
        let (count, table) = (self.tables.len(), &mut self.tables[id]);
        self.waiting_bytes -= table.waiting_bytes();
        push(table)?;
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

    pub fn finish(mut self) -> Result<Vec<Warning>> {
        self.flush(0)?;
        self.tables.into_iter().try_for_each(T::close)?;
        Ok(self.warnings)
    }
}
