//! Read and write the Common Trace Format.
