//! TSDL, the metadata language of CTF 1.8.

mod names;
mod shapes;
mod write;
mod write_types;
