//! What a decision task meets without the feature `decisions`.

use tokenway_core::{Catalog, Decider, Error, ErrorCode, Question, Verdict};
use tokenway_script::Setting;

#[derive(Default)]
pub(crate) struct Decisions {}

impl Decider for Decisions {
    fn decide(&self, _: &Catalog, _: &Setting, _: Question) -> Result<Verdict, Error> {
        Err(Error::new(ErrorCode::NotFound, "this engine was built without the feature `decisions`"))
    }
}
