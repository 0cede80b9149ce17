//! Internal to Tokenway: the speed targets, each measured beside its yardstick. `benches/run` runs all of them.
//!
//! Everything goes through the public API with history on, and every result is checked. Arguments pick sections.

mod durable;
mod heap;
mod http;
mod memory;
mod scale;
mod work;

use std::env;

const SECTIONS: [(&str, fn()); 7] = [
    ("memory", memory::against_spiff),
    ("loop", memory::long_loops),
    ("heap", heap::of_a_waiting_approval),
    ("sqlite", durable::sqlite),
    ("postgres", durable::postgres),
    ("http", http::throughput),
    ("million", scale::among_a_million),
];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return;
    }
    let wanted = |name: &str| arguments.len() == 1 || arguments.iter().any(|argument| argument == name);
    SECTIONS.iter().filter(|(name, _)| wanted(name)).for_each(|(_, section)| section());
}
