//! Internal to Tokenway: the time to decide the soundness of large graphs, and to draw them, from their YAML.
//!
//! Run it with `cargo bench -p tokenway-benches --bench graphs`. It fails if a time or a verdict misses the target.

use std::env;
use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use tokenway_check::{Verdict, soundness};
use tokenway_draw::{Overlay, svg};
use tokenway_model::{Definition, Source};
use tokenway_tests::graphs::{Family, Graph, parallel_branches, seeded};

const NODES: usize = 600;
const SEEDS: u64 = 5;
const CHECK_TARGET: Duration = Duration::from_millis(500);
const DRAW_TARGET: Duration = Duration::from_secs(2);

/// The time includes reading the YAML.
fn timed<T>(graph: &Graph, work: impl Fn(&Source, &Definition) -> T) -> (Duration, T) {
    let source = Source::new("graph.yaml", graph.yaml());
    let began = Instant::now();
    let definition = tokenway_model::compile(&source, &Default::default()).definition.expect("a well-formed graph");
    let result = black_box(work(&source, &definition));
    (began.elapsed(), result)
}

/// Prints the verdicts and the slowest time, and says whether they meet the target.
fn decide(title: &str, graphs: &[Graph], all_sound: bool) -> bool {
    let (mut slowest, mut sound, mut unsound, mut unknown) = (Duration::ZERO, 0, 0, 0);
    for graph in graphs {
        let (time, (verdict, _)) = timed(graph, soundness);
        slowest = slowest.max(time);
        match verdict {
            Verdict::Sound => sound += 1,
            Verdict::Unsound => unsound += 1,
            Verdict::Unknown => unknown += 1,
        }
    }
    println!(
        "check {title}: {sound} sound, {unsound} unsound, {unknown} unknown, slowest {slowest:.1?} (under {CHECK_TARGET:?})"
    );
    slowest < CHECK_TARGET && unknown == 0 && !(all_sound && unsound > 0)
}

fn draw(title: &str, graphs: &[Graph]) -> bool {
    let times = graphs.iter().map(|graph| timed(graph, |_, definition| svg(definition, None, &Overlay::default())).0);
    let slowest = times.max().unwrap_or_default();
    println!("draw {title}: slowest {slowest:.1?} (under {DRAW_TARGET:?})");
    slowest < DRAW_TARGET
}

fn main() -> ExitCode {
    // `cargo test --all-targets` runs this program too, but without the flag.
    if !env::args().any(|argument| argument == "--bench") {
        return ExitCode::SUCCESS;
    }
    let mut met = decide("30 branches of 10 tasks", &[parallel_branches(30, 10)], true);
    for family in Family::ALL {
        let (title, random) = (format!("{family:?}"), &mut seeded(0));
        let mut graphs: Vec<Graph> = (0..SEEDS).map(|seed| family.generate(&mut seeded(seed), NODES)).collect();
        met &= decide(&title, &graphs, true);
        met &= draw(&title, &graphs);
        graphs.iter_mut().for_each(|graph| graph.mutate_free_choice(random));
        met &= decide(&format!("{title}, mutated"), &graphs, false);
    }
    if met { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
