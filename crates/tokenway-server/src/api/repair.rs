//! Moving running instances to another version, and their tokens to other nodes.

use schemars::JsonSchema;
use serde::Serialize;
use tokenway::{Engine, Instance, Move, Result, Token};

use super::paging::Page;
use super::route::Route;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new(
            "POST /processes/{process}/migrate",
            "migrate",
            Engine::migrate,
            "Move running instances to another version (admin)",
        ),
        Route::new("POST /instances/{id:instance}/move", "move_tokens", move_tokens, "Move its tokens (admin)"),
    ]
}

/// The instance, or for a dry run the tokens that it would have.
#[derive(Serialize, JsonSchema)]
#[serde(untagged)]
enum Moved {
    Done(Box<Instance>),
    DryRun(Page<Token>),
}

fn move_tokens(engine: &Engine, request: Move) -> Result<Moved> {
    if request.is_dry_run() {
        return Ok(Moved::DryRun(Page::whole(engine.preview_move(request)?)));
    }
    Ok(Moved::Done(Box::new(engine.move_tokens(request)?)))
}
