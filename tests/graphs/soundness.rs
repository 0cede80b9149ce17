//! The checker's verdicts against those of the plain search.

use std::collections::{BTreeMap, BTreeSet};

use rand::Rng;
use tokenway_check::{Verdict, soundness};
use tokenway_tests::graphs::{Family, Graph, Random, arbitrary, blocks, parallel_branches, seeded};

use crate::{Failure, Failures, compile, oracle, seeds};

/// The true faults, and how the checker's answer departs from them.
fn compare(graph: &Graph) -> (BTreeSet<&'static str>, Option<Failure>) {
    let (source, definition) = compile(graph);
    let faults = oracle::faults(&definition);
    let (verdict, findings) = soundness(&source, &definition);
    let codes: BTreeSet<&str> = findings.iter().map(|finding| finding.code.as_str()).collect();
    // The plain search stops at two tokens, and may stop in a faulty subprocess, so more faults may lie beyond.
    let is_partial = faults.contains("two_tokens") || faults.contains("in_subprocess");
    let is_real =
        |code: &&str| faults.contains(code) || is_partial || (*code == "no_end" && faults.contains("deadlock"));
    let agrees = match verdict {
        Verdict::Sound => faults.is_empty() && codes.is_empty(),
        Verdict::Unsound => !codes.is_empty() && codes.iter().all(is_real),
        Verdict::Unknown => false,
    };
    let failure = (!agrees).then(|| {
        let messages: Vec<_> = findings.iter().map(|finding| &finding.message).collect();
        (format!("the checker says {verdict:?} {codes:?}, the search {faults:?}"), format!("{messages:?}"))
    });
    (faults, failure)
}

/// Each of `outcomes` must also be true of one graph in a hundred, and each verdict of one in ten.
fn assert_agreement(count: u64, outcomes: &[&str], generate: impl Fn(&mut Random) -> Graph) {
    let (mut failures, mut tally) = (Failures::default(), BTreeMap::<&str, u64>::new());
    for seed in seeds(count) {
        let graph = generate(&mut seeded(seed));
        let (faults, failure) = compare(&graph);
        let verdict = if faults.is_empty() { "sound" } else { "unsound" };
        faults.into_iter().chain([verdict]).for_each(|outcome| *tally.entry(outcome).or_default() += 1);
        failures.note(seed, graph, failure, |graph| compare(graph).1);
    }
    println!("{tally:?}");
    failures.assert_none();
    for (outcomes, one_in) in [(outcomes, 100), (&["sound", "unsound"], 10)] {
        for outcome in outcomes {
            assert!(tally.get(outcome).unwrap_or(&0) * one_in >= seeds(count).end, "{outcome} is rare: {tally:?}");
        }
    }
}

const EVERY_FAULT: &[&str] = &["deadlock", "two_tokens", "no_end", "dead_node"];

fn small_free_choice(random: &mut Random) -> Graph {
    let (family, size) = (Family::ALL[random.random_range(0..Family::ALL.len())], random.random_range(6..16));
    family.generate(random, size)
}

#[test]
fn verdicts_agree_on_arbitrary_graphs() {
    assert_agreement(3000, EVERY_FAULT, |random| {
        let size = random.random_range(1..8);
        let mut graph = arbitrary(random, size);
        if random.random_bool(0.3) {
            graph.mutate(random);
        }
        graph
    });
}

#[test]
fn verdicts_agree_on_mutated_blocks() {
    assert_agreement(1000, EVERY_FAULT, |random| {
        let count = random.random_range(1..5);
        let (mut graph, _) = blocks(random, count);
        (0..random.random_range(1..=2)).for_each(|_| graph.mutate(random));
        graph
    });
}

#[test]
fn verdicts_agree_on_mutated_unstructured_graphs() {
    assert_agreement(1000, &["deadlock", "two_tokens"], |random| {
        let mut graph = small_free_choice(random);
        for _ in 0..random.random_range(1..=2) {
            if random.random() { graph.mutate(random) } else { graph.mutate_free_choice(random) }
        }
        graph
    });
}

#[test]
fn graphs_built_to_be_sound_are_so_for_both() {
    for seed in seeds(200) {
        let random = &mut seeded(seed);
        for graph in [small_free_choice(random), Family::Synthesised.generate(random, 25), blocks(random, 4).0] {
            assert_eq!(compare(&graph), (BTreeSet::new(), None), "seed {seed}:\n{}", graph.yaml());
        }
    }
}

#[test]
fn large_graphs_are_decided() {
    let verdict = |graph: &Graph| {
        let (source, definition) = compile(graph);
        soundness(&source, &definition).0
    };
    assert!(matches!(verdict(&parallel_branches(30, 10)), Verdict::Sound));
    for family in Family::ALL {
        for seed in seeds(1) {
            let random = &mut seeded(seed);
            let mut graph = family.generate(random, 600);
            assert!(matches!(verdict(&graph), Verdict::Sound), "{family:?}, seed {seed}");
            graph.mutate_free_choice(random);
            assert!(!matches!(verdict(&graph), Verdict::Unknown), "{family:?}, seed {seed}, mutated");
        }
    }
}
