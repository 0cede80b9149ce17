//! Running decisions, and looking at them. They are deployed as processes are.

use schemars::JsonSchema;
use serde::Deserialize;
use tokenway::{Decision, Engine, Result};

use super::paging::{Page, Paging};
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("GET /decisions", "list_decisions", list_decisions, "List decisions (admin)"),
        Route::new("GET /decisions/{decision}", "get_decision", get_decision, "Show a decision's table (admin)"),
        Route::new("POST /decisions/{decision}/decide", "decide", Engine::decide, "Run a decision"),
    ]
}

fn list_decisions(engine: &Engine, Paging { limit, after }: Paging) -> Result<Page<Decision>> {
    Ok(Page::sorted(engine.decisions()?, limit, after, |found| &found.decision))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct OneDecision {
    /// The decision's key.
    decision: String,
    /// The latest by default.
    version: Option<u32>,
}

fn get_decision(engine: &Engine, OneDecision { decision, version }: OneDecision) -> Result<Decision> {
    engine.decision(&decision, version)
}
