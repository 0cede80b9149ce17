//! The workloads, and how they are timed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub use tokenway_application::{approval, count_to, loaded, waiting_approval};

pub const ROUNDS: usize = 5;
/// An approval is a start and three completions. Listing its tasks is not counted, but is timed.
pub const COMMANDS_PER_APPROVAL: f64 = 4.0;

pub fn folder() -> tempfile::TempDir {
    tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap()
}

/// How often a second so many threads together do `work`.
pub fn rate(callers: usize, length: Duration, work: impl Fn() + Sync) -> f64 {
    let (done, began) = (AtomicU64::new(0), Instant::now());
    std::thread::scope(|scope| {
        for _ in 0..callers {
            scope.spawn(|| {
                while began.elapsed() < length {
                    work();
                    done.fetch_add(1, Ordering::Relaxed);
                }
            });
        }
    });
    done.into_inner() as f64 / began.elapsed().as_secs_f64()
}

pub fn seconds(work: impl FnOnce()) -> f64 {
    let began = Instant::now();
    work();
    began.elapsed().as_secs_f64()
}

pub fn median(figures: impl IntoIterator<Item = f64>) -> f64 {
    let mut figures: Vec<f64> = figures.into_iter().collect();
    figures.sort_by(f64::total_cmp);
    figures[figures.len() / 2]
}

/// The median of each figure. They are taken in turns, so that a busy machine slows all alike.
pub fn medians<const N: usize>(rounds: usize, mut round: impl FnMut() -> [f64; N]) -> [f64; N] {
    let rounds: Vec<[f64; N]> = (0..rounds).map(|_| round()).collect();
    std::array::from_fn(|which| median(rounds.iter().map(|round| round[which])))
}

pub fn verdict(is_met: bool) -> &'static str {
    if is_met { "met" } else { "MISSED" }
}
