//! `--csv`. The pages export the same way, so the rows are made in the server's crate.

pub use tokenway_server::csv::{INSTANCE_COLUMNS, instance_row, row};
