//! A folder with a table for each type of event and each span, and for the histograms, the losses and
//! the marks.
//!
//! | Module | Its job |
//! |---|---|
//! | `rows` | the columns and the cells of each kind of table |
//! | `all` | which tables an export has: [`Tables`] |
//! | `folder` | names the tables, and bounds the rows that wait in memory |
//! | `table` | what a format must do for one table |
//! | `csv`, `parquet`, `values` | those formats |
//! | `arrow`, `arrays` | one table by its name, in memory |

mod all;
#[cfg(feature = "arrow")]
mod arrays;
#[cfg(feature = "arrow")]
mod arrow;
mod csv;
mod folder;
mod parquet;
mod rows;
mod table;
mod values;

pub use self::all::Tables;
#[cfg(feature = "arrow")]
pub use self::arrow::ArrowTable;
pub use self::csv::Csv;
pub use self::parquet::Parquet;
pub use self::rows::begins_table;
