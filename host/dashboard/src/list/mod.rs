//! The list of events.
//!
//! | Module | Its job |
//! |---|---|
//! | `row` | an event or a notice as a line of text |
//! | `text` | the fields in such a line |
//! | `terms` | parts a filter's text into words and conditions |
//! | `filter` | which rows pass those |
//! | `lister` | the observer that makes the rows, and has the analysis test the conditions |

pub mod filter;
pub mod lister;
pub mod row;
mod terms;
mod text;
