//! The soundness checker and the layout on seeded random graphs.

mod layout;
mod oracle;
mod soundness;

use std::env;

use tokenway_model::{Definition, Severity, Source};
use tokenway_tests::graphs::Graph;

/// The seeds for one test. `TOKENWAY_GRAPHS_FACTOR=20` makes a longer run.
fn seeds(count: u64) -> std::ops::Range<u64> {
    0..count * env::var("TOKENWAY_GRAPHS_FACTOR").map_or(1, |factor| factor.parse().unwrap())
}

fn compile(graph: &Graph) -> (Source, Definition) {
    let source = Source::new("graph.yaml", graph.yaml());
    let compiled = tokenway_model::compile(&source, &Default::default());
    let errors: Vec<_> = compiled.diagnostics.iter().filter(|found| found.severity == Severity::Error).collect();
    assert!(errors.is_empty(), "{}\n{}", errors[0].render(false), source.text());
    (source, compiled.definition.unwrap())
}

/// A broken rule, and the particulars.
type Failure = (String, String);

/// Gathers failures, so that one run shows a smallest case for each broken rule.
#[derive(Default)]
struct Failures {
    rules: Vec<String>,
    report: String,
}

impl Failures {
    fn note(&mut self, seed: u64, graph: Graph, failure: Option<Failure>, test: impl Fn(&Graph) -> Option<Failure>) {
        let Some((rule, _)) = failure else { return };
        if !self.rules.contains(&rule) {
            let smallest = graph.shrink(|graph| test(graph).is_some_and(|(broken, _)| broken == rule));
            let particulars = test(&smallest).map(|(_, particulars)| particulars).unwrap_or_default();
            self.report += &format!("---\n# seed {seed}: {rule}\n# {particulars}\n{}", smallest.yaml());
        }
        self.rules.push(rule);
    }

    #[track_caller]
    fn assert_none(&self) {
        assert!(self.rules.is_empty(), "{} graphs failed:\n{}...", self.rules.len(), self.report);
    }
}
