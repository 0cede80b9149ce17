//! The step `decide`, and decisions that a scenario file holds in place.

use tokenway::{Decide, Diagnostic, Value};
use tokenway_model::Source;
use tokenway_model::yaml::Node;

use crate::reader::Reader;
use crate::report::Mismatch;
use crate::session::Stop;
use crate::verbs::{Command, command};

pub(crate) fn problems_in_place(source: &Source, node: &Node) -> Vec<Diagnostic> {
    tokenway_decision::load_tree(source, node)
        .map_or_else(|errors| errors, |model| model.diagnostics().cloned().collect())
}

pub(crate) fn decide(reader: &mut Reader, key: &Node, step: &Node) -> Option<Command> {
    let request = Decide::new(reader.text(key, "a decision's key")?);
    let [result, rules] = ["result", "rules"].map(|key| step.get(key).and_then(|node| reader.value(node)));
    command(move |call| {
        let decided = call.caller.decide(request.clone().values(call.values.clone()))?;
        let found = [("result", &result, decided.result), ("rules", &rules, Value::from(decided.rules))];
        for (subject, expected, found) in found {
            if let Some(expected) = expected.as_ref().filter(|expected| **expected != found) {
                return Err(Stop::Scenario(Mismatch::new(subject, expected.to_json(), found.to_json())));
            }
        }
        Ok(())
    })
}
