//! A memory image, whose packets are found wherever they lie and given in order.
//!
//! | Module | Its job |
//! |---|---|
//! | `image` | reads the file |
//! | `survey` | finds the whole packets |
//! | `seam` | joins the one that lies across a ring's end |
//! | `order` | puts them in order |
//! | `link` | gives them as a link would: [`DumpLink`] |

mod image;
mod link;
mod order;
mod seam;
mod survey;

pub use self::link::{DumpError, DumpLink};
