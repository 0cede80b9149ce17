//! Views of decisions.

use serde::Serialize;
use tokenway_decision::{Found, Input, Rule};

use crate::Value;

/// What a decision gave.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Decided {
    /// A value for one output, a map for several, and a list of those where the hit policy gives many.
    pub result: Value,
    /// The rules that the result comes from, counted from 1.
    pub rules: Vec<u32>,
}

/// One version of a deployed decision. Its cells are FEEL, as written.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Decision {
    /// The key that it is run by.
    pub decision: String,
    /// Counts from 1, and rises when its file changes.
    pub version: u32,
    /// Its name for people, or else its key.
    pub name: String,
    /// What it is for.
    pub description: Option<String>,
    /// The keys of the decisions whose results it reads.
    pub needs: Vec<String>,
    /// The names that it reads besides those.
    pub inputs: Vec<String>,
    /// What it gives.
    pub outputs: Vec<DecisionOutput>,
    /// The hit policy of a table, such as `unique` or `collect_sum`.
    pub hit: Option<String>,
    /// The columns of tests of a table.
    pub columns: Vec<DecisionColumn>,
    /// The rules of a table.
    pub rules: Vec<DecisionRule>,
    /// The text of a literal expression.
    pub expression: Option<String>,
}

/// A column of tests in a [`Decision`]'s table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecisionColumn {
    /// The name or expression whose value is tested.
    pub name: String,
    /// Its heading for people, or else its name.
    pub label: String,
}

/// An output of a [`Decision`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecisionOutput {
    /// What a decision task reads it by.
    pub name: String,
}

/// A row of a [`Decision`]'s table.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DecisionRule {
    /// One for each column.
    pub tests: Vec<String>,
    /// One for each output.
    pub outputs: Vec<String>,
    /// Its annotation in DMN.
    pub note: Option<String>,
}

pub(crate) fn decision((model, place): &Found, version: u32) -> Decision {
    let decision = &model.decisions[*place];
    let table = decision.table.as_deref();
    let required = decision.requires.iter().map(|&place| &model.decisions[place]).filter(|it| !it.is_knowledge);
    let needs = required.map(|it| &it.key).chain(decision.needs.iter().map(|(key, _)| key));
    let column = |input: &Input| DecisionColumn {
        name: input.value.text.clone(),
        label: input.label.as_ref().unwrap_or(&input.value.text).clone(),
    };
    Decision {
        decision: decision.key.to_string(),
        version,
        name: decision.name.clone(),
        description: decision.description.clone(),
        needs: needs.map(ToString::to_string).collect(),
        inputs: decision.inputs.iter().map(|(name, _)| name.to_string()).collect(),
        outputs: decision.output_names().iter().map(|name| DecisionOutput { name: name.to_string() }).collect(),
        hit: table.map(|table| table.hit.word().to_owned()),
        columns: table.iter().flat_map(|table| &table.inputs).map(column).collect(),
        rules: table.iter().flat_map(|table| &table.rules).map(rule).collect(),
        expression: decision.expression.clone(),
    }
}

fn rule(rule: &Rule) -> DecisionRule {
    DecisionRule {
        tests: rule.tests.iter().map(|cell| cell.text.clone()).collect(),
        outputs: rule.outputs.iter().map(|cell| cell.text.clone()).collect(),
        note: rule.note.clone(),
    }
}
