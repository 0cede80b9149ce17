//! Resuming a token that an incident has stopped.

use tokenway_model::NodeKind;
use tokenway_script::{Fault, Values};

use super::Run;
use crate::TokenIx;
use crate::token::Step;

impl<'a> Run<'a> {
    /// The names that a stopped token's `output` or `collect` reads, and that its job, message or call did not bring.
    /// Nothing declares them, but a retry must be able to give them.
    pub fn missing_results(&self, key: TokenIx) -> Vec<&'a str> {
        if self.root[key].incident.as_ref().is_none_or(|incident| incident.resume != Step::Finish) {
            return Vec::new();
        }
        let (node, read) = (self.node(key), self.reader(key));
        let collect = node.activity.each.as_ref().and_then(|each| each.collect.as_ref());
        let uses = node.output().into_iter().flatten().chain(collect).flat_map(|(_, code)| code.uses());
        uses.map(|used| &*used.name).filter(|name| read(name).is_none()).collect()
    }

    /// `given` has already been written.
    pub fn retry(&mut self, key: TokenIx, given: &Values) {
        let Some(incident) = self.root.update(key, |token| token.incident.take()) else { return };
        let refreshed = if incident.resume == Step::Work { self.refresh_input(key, given) } else { Ok(()) };
        match refreshed {
            Ok(()) => self.drive(key, incident.resume),
            Err(fault) => self.stop(key, incident.resume, fault.into()),
        }
    }

    /// Works out again each `input` that reads a corrected variable, or the work would fail as before.
    fn refresh_input(&mut self, key: TokenIx, given: &Values) -> Result<(), Fault> {
        let node = self.node(key);
        // A call's input is evaluated by its work.
        let input = if matches!(node.kind, NodeKind::Call(_)) { &[][..] } else { &node.activity.input };
        let is_input = |name: &str| input.iter().any(|(found, _)| **found == *name);
        let is_corrected = |name: &str| given.contains_key(name) && !is_input(name);
        let mut fresh = Vec::new();
        for (name, code) in input.iter().filter(|(name, _)| !given.contains_key(&**name)) {
            if code.uses().iter().any(|used| is_corrected(&used.name)) {
                // As at the first time, the expressions do not see one another.
                let read = |name: &str| self.reader(if is_input(name) { self.root[key].parent } else { key })(name);
                fresh.push((name, code.evaluate(&self.setting, &read)));
            }
        }
        // The others are kept even if one fails, since the next retry may correct only that one.
        let mut outcome = Ok(());
        for (name, value) in fresh {
            outcome = outcome.and(value.map(|value| self.root.declare(key, name, value)));
        }
        outcome
    }
}
