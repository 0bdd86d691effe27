//! A table as a folder of Parquet files, which readers take for one data set.

use std::fs::{self, File};
use std::mem;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parquet::basic::{Compression, Encoding};
use parquet::file::metadata::{KeyValue, ParquetMetaDataReader};
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::writer::SerializedFileWriter;
use parquet::schema::types::{ColumnPath, Type};

use super::table::{Row, Table, append};
use super::values::{self, Values};
use crate::cell::{Cell, Kind};
use crate::columns::Column;
use crate::error::Result;

/// The name of every table's schema.
const ROOT: &str = "event";

/// A part's footer stays in memory until the part is closed. So a part has at most this many row
/// groups, and the open parts of all tables at most `ALL_ROW_GROUPS`.
const PART_ROW_GROUPS: usize = 32;
const ALL_ROW_GROUPS: usize = 4096;

pub struct Parquet {
    folder: PathBuf,
    schema: Arc<Type>,
    properties: Arc<WriterProperties>,
    columns: Vec<Values>,
    waiting_bytes: usize,
    /// The number of the part that `writer` writes, or will.
    part: u32,
    /// What it has written goes to the part's file after each row group.
    writer: Option<SerializedFileWriter<Vec<u8>>>,
}

impl Row for Parquet {
    #[inline(always)]
    fn push(&mut self, column: usize, cell: Cell) {
        self.waiting_bytes += self.columns[column].push(&cell);
    }
}

impl Table for Parquet {
    /// A row group: some 130,000 rows of a few fields.
    const BATCH_BYTES: usize = 12 << 20;

    fn create(folder: PathBuf, columns: &[Column]) -> Result<Self> {
        fs::create_dir(&folder)?;
        let fields = columns.iter().map(values::declare);
        let schema = Type::group_type_builder(ROOT).with_fields(fields.collect::<Result<_>>()?);
        let mut properties = WriterProperties::builder()
            .set_compression(Compression::SNAPPY)
            .set_statistics_enabled(EnabledStatistics::Chunk)
            .set_key_value_metadata(
                values::pandas_metadata(columns).map(|it| vec![KeyValue::new("pandas".into(), it)]),
            )
            .set_offset_index_disabled(true);
        // Times seldom repeat, and differ little from row to row.
        let is_time =
            |it: &&Column| matches!(&*it.name, "time_ns" | "until_ns" | "cycle" | "end_cycle");
        for column in columns
            .iter()
            .filter(is_time)
            .filter(|it| it.kind == Kind::SIGNED)
        {
            let path = ColumnPath::new(vec![column.name.clone()]);
            properties = properties
                .set_column_dictionary_enabled(path.clone(), false)
                .set_column_encoding(path, Encoding::DELTA_BINARY_PACKED);
        }
        Ok(Self {
            folder,
            schema: schema.build()?.into(),
            properties: properties.build().into(),
            columns: columns.iter().map(Values::new).collect(),
            waiting_bytes: 0,
            part: 0,
            writer: None,
        })
    }

    #[inline]
    fn end_row(&mut self) {}

    #[inline]
    fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    fn flush(&mut self, tables: usize) -> Result<()> {
        let mut writer = match self.writer.take() {
            Some(writer) => writer,
            None => {
                SerializedFileWriter::new(Vec::new(), self.schema.clone(), self.properties.clone())?
            }
        };
        let mut group = writer.next_row_group()?;
        for values in &mut self.columns {
            let mut column = group.next_column()?.expect("the schema has each column");
            values.drain_into(&mut column)?;
            column.close()?;
        }
        group.close()?;
        self.waiting_bytes = 0;
        if writer.flushed_row_groups().len() >= PART_ROW_GROUPS.min(ALL_ROW_GROUPS / tables) {
            return self.close_part(writer);
        }
        writer.flush()?;
        append(&self.part_path(), &mem::take(writer.inner_mut()))?;
        self.writer = Some(writer);
        Ok(())
    }

    fn close(mut self) -> Result<()> {
        (self.writer.take()).map_or(Ok(()), |writer| self.close_part(writer))
    }
}

impl Parquet {
    /// The names of a file's columns, if its schema has our name. Other writers have their own.
    pub fn columns_of(path: &Path) -> Option<Vec<String>> {
        let footer = ParquetMetaDataReader::new().parse_and_finish(&File::open(path).ok()?);
        let schema = footer.ok()?.file_metadata().schema_descr_ptr();
        let names = schema
            .root_schema()
            .get_fields()
            .iter()
            .map(|it| it.name().to_owned());
        (schema.name() == ROOT).then(|| names.collect())
    }

    fn part_path(&self) -> PathBuf {
        self.folder.join(format!("part-{:05}.parquet", self.part))
    }

    fn close_part(&mut self, writer: SerializedFileWriter<Vec<u8>>) -> Result<()> {
        append(&self.part_path(), &writer.into_inner()?)?;
        self.part += 1;
        Ok(())
    }
}
