//! Internal to Tokenway: the speed targets, each measured beside its yardstick. `benches/run` runs all of them.
//!
//! Everything goes through the public API with history on, and every result is checked. Arguments pick sections.

mod background;
mod databases;
mod durable;
mod growth;
mod heap;
mod http;
mod inputs;
mod memory;
mod migration;
mod page;
mod scale;
mod stats;
mod task_lists;
mod work;

use std::env;
use std::process::ExitCode;

const SECTIONS: &[(&str, fn())] = &[
    ("memory", memory::against_spiff),
    ("real", memory::real_processes),
    ("loop", memory::long_loops),
    ("heap", heap::of_a_waiting_approval),
    ("sqlite", durable::sqlite),
    ("postgres", durable::postgres),
    ("http", http::throughput),
    ("inbox", task_lists::first_pages),
    ("except", growth::inbox),
    ("tick", growth::tick),
    ("stats", stats::of_many_instances),
    ("migrate", migration::of_many_instances),
    ("timers", background::timers),
    ("signal", background::signal),
    ("jobs", background::jobs),
    ("until", inputs::until),
    ("attributes", inputs::attributes),
    ("values", inputs::values),
    ("page", page::of_a_long_history),
    ("million", scale::among_a_million),
];

fn main() -> ExitCode {
    if env::var_os(inputs::AS_PROGRAM).is_some() {
        return tokenway_cli::main();
    }
    let arguments: Vec<String> = env::args().skip(1).collect();
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !arguments.iter().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let wanted = |name: &str| arguments.len() == 1 || arguments.iter().any(|argument| argument == name);
    SECTIONS.iter().filter(|(name, _)| wanted(name)).for_each(|(_, section)| section());
    ExitCode::SUCCESS
}
