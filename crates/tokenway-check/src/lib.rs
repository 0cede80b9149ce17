//! Internal to Tokenway: use `tokenway::check`. Nothing here is a stable interface.
//!
//! Decides whether a process is sound, whatever its conditions decide. Each scope becomes a Petri net (`net`), which
//! is shrunk by rules that keep every fault (`reduce`) and then searched (`search`). A fault's run is replayed on
//! the whole net, to tell it in the author's terms (`explain`).

mod catchers;
mod concurrency;
mod explain;
mod marking;
mod net;
mod plain_ends;
mod reduce;
mod search;
mod soundness;
mod warnings;
mod wide_blocks;

pub(crate) use concurrency::Concurrency;
pub use marking::MarkingSearch;
pub use plain_ends::plain_ends;
pub use soundness::{Verdict, soundness};
pub use warnings::warnings;
