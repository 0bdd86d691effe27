//! What a format must do for one table.

use std::fs::OpenOptions;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use crate::cell::Cell;
use crate::columns::Column;
use crate::error::Result;

/// What takes cells: for each row, one for each column, in order.
pub trait Row {
    fn push(&mut self, column: usize, cell: Cell);
}

/// One table in some format.
pub trait Table: Row + Sized {
    /// So many bytes of rows are worth writing.
    const BATCH_BYTES: usize;

    /// `path` lacks its extension.
    fn create(path: PathBuf, columns: &[Column]) -> Result<Self>;

    fn end_row(&mut self);

    fn waiting_bytes(&self) -> usize;

    /// Writes the rows that wait, and frees their memory. There are so many `tables` in all.
    fn flush(&mut self, tables: usize) -> Result<()>;

    /// Called after the last flush.
    fn close(self) -> Result<()> {
        Ok(())
    }
}

/// A file is open only while rows are appended to it, so any number of tables need one descriptor.
pub fn append(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let file = OpenOptions::new().create(true).append(true).open(path);
    file?.write_all(bytes)
}
