//! A folder with a table for each type of event and each span, and for the histograms, the losses and
//! the marks.
//!
//! | Module | Its job |
//! |---|---|
//! | `rows` | which tables there are, and their rows: [`Tables`] |
//! | `folder` | names the tables, and bounds the rows that wait in memory |
//! | `table` | what a format must do for one table |
//! | `csv`, `parquet`, `values` | those formats |

mod csv;
mod folder;
mod parquet;
mod rows;
mod table;
mod values;

pub use self::csv::Csv;
pub use self::parquet::Parquet;
pub use self::rows::{Tables, begins_table};
