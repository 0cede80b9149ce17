//! The `expect` step: what must be true of an instance.

use tokenway::{EventKind, InstanceId, Status, TaskQuery, Value, Values};
use tokenway_model::yaml::Node;
use tokenway_script::nearest;

use crate::reader::Reader;
use crate::report::{Mismatch, listed};
use crate::session::{Session, Stop};
use crate::texts::{ExpectedSummary, ExpectedTasks, cells, same_cells, same_text};
use crate::uploads::with_file_names;

pub(crate) enum Expectation {
    Status(String),
    Title(String),
    Outcome(String),
    Notes(Vec<String>),
    Tokens(Vec<String>),
    Incidents(Vec<String>),
    Variable { name: String, value: Value },
    Ran { node: String, times: usize },
    Tasks { user: String, nodes: Vec<String> },
    Texts(ExpectedTasks),
    Summary(ExpectedSummary),
}

impl Expectation {
    pub fn read_all(reader: &mut Reader, expect: &Node) -> Vec<Self> {
        let problems_before = reader.diagnostics.len();
        reader.keys(
            expect,
            "`expect`",
            &[
                "status",
                "title",
                "outcome",
                "notes",
                "tokens",
                "incidents",
                "variables",
                "ran",
                "tasks",
                "texts",
                "summary",
            ],
        );
        let mut entries = |key, of| expect.get(key).map(|map| reader.entries(map, of)).unwrap_or_default();
        let variables = entries("variables", "names to values");
        let ran = entries("ran", "nodes to counts");
        let tasks = entries("tasks", "users to lists of nodes");
        let texts = entries("texts", "nodes to the texts of their tasks");

        let mut all = Vec::new();
        all.extend(
            expect.get("status").and_then(|node| reader.one_of(node, "status", Status::WORDS)).map(Self::Status),
        );
        all.extend(reader.optional_text(expect, "title").map(Self::Title));
        all.extend(reader.optional_text(expect, "outcome").map(Self::Outcome));
        all.extend(expect.get("notes").map(|notes| Self::Notes(cells(reader, notes))));
        all.extend(expect.get("tokens").map(|nodes| Self::Tokens(reader.texts(nodes, "nodes"))));
        all.extend(expect.get("incidents").map(|nodes| Self::Incidents(reader.texts(nodes, "nodes"))));
        for (name, value) in variables {
            all.extend(reader.value(value).map(|value| Self::Variable { name, value }));
        }
        for (node, times) in ran {
            all.extend(reader.number(times, "a count, 0 or more").map(|times| Self::Ran { node, times }));
        }
        for (user, nodes) in tasks {
            all.push(Self::Tasks { user, nodes: reader.texts(nodes, "nodes") });
        }
        for (node, texts) in texts {
            all.push(Self::Texts(ExpectedTasks::read(reader, node, texts)));
        }
        all.extend(expect.get("summary").map(|summary| Self::Summary(ExpectedSummary::read(reader, summary))));
        if all.is_empty() && reader.diagnostics.len() == problems_before {
            reader.error("tests_nothing", expect.span, "this `expect` is empty, so it tests nothing".to_owned());
        }
        all
    }

    pub fn check(&self, session: &Session, id: InstanceId) -> Result<Vec<Mismatch>, Stop> {
        let engine = &session.engine;
        let mismatch = match self {
            Self::Texts(expected) => return Ok(expected.check(&engine.tasks(TaskQuery::new().instance(id))?)),
            Self::Summary(expected) => return Ok(expected.check(&engine.instance(id)?.summary)),
            Self::Status(expected) => {
                let found = engine.instance(id)?.status.as_str();
                (found != expected).then(|| Mismatch::new("status", expected, found))
            }
            Self::Title(expected) => {
                same_text("title".to_owned(), expected, &engine.instance(id)?.title.unwrap_or_default())
            }
            Self::Outcome(expected) => {
                let found = engine.instance(id)?.outcome.map(|outcome| outcome.node);
                same_text("outcome".to_owned(), expected, &found.unwrap_or_default())
            }
            Self::Notes(expected) => {
                let found: Vec<String> = engine.history(id)?.into_iter().filter_map(|event| event.note).collect();
                same_cells("notes".to_owned(), expected, &found)
            }
            Self::Tokens(nodes) => same_nodes("tokens", nodes, engine.tokens(id)?.into_iter().map(|token| token.node)),
            Self::Incidents(nodes) => {
                let incidents = engine.instance(id)?.incidents;
                same_nodes("incidents", nodes, incidents.into_iter().map(|incident| incident.node))
            }
            Self::Tasks { user, nodes } => {
                let tasks = engine.as_user(user).tasks(TaskQuery::new().instance(id))?;
                same_nodes(&format!("tasks of {user}"), nodes, tasks.into_iter().map(|task| task.node))
            }
            Self::Variable { name, value } => {
                let found = other_value(&engine.instance(id)?.variables, "top-level variable", name, value);
                found.map(|found| Mismatch::new(format!("variable {name}"), value.to_json(), found))
            }
            Self::Ran { node, times } => {
                let history = engine.history(id)?;
                let completions = history.iter().filter(|event| event.event == EventKind::NodeCompleted);
                let found = match completions.filter(|event| event.node.as_ref() == Some(node)).count() {
                    // Otherwise a mistyped node would pass for one that never ran.
                    0 if !session.nodes.contains(node) => no_such("node", node, session.nodes.iter()),
                    found if found == *times => return Ok(Vec::new()),
                    found => found.to_string(),
                };
                Some(Mismatch::new(format!("runs of {node}"), times.to_string(), found))
            }
        };
        Ok(Vec::from_iter(mismatch))
    }
}

/// What `values` holds under this name, in words, unless it is the expected value.
pub(crate) fn other_value(values: &Values, kind: &str, name: &str, expected: &Value) -> Option<String> {
    match values.get(name) {
        Some(found) if found == expected || with_file_names(found) == *expected => None,
        Some(found) => Some(found.to_json()),
        None => Some(no_such(kind, name, values.keys())),
    }
}

/// In any order, with repeats counted.
fn same_nodes(subject: &str, expected: &[String], found: impl Iterator<Item = String>) -> Option<Mismatch> {
    let (mut expected, mut found) = (expected.to_vec(), found.collect::<Vec<_>>());
    expected.sort();
    found.sort();
    (expected != found).then(|| Mismatch::new(subject, listed(&expected), listed(&found)))
}

fn no_such<'a>(kind: &str, name: &str, known: impl Iterator<Item = &'a String>) -> String {
    let advice = nearest(name, known.map(String::as_str)).map(|near| format!("; did you mean `{near}`?"));
    format!("no such {kind}{}", advice.unwrap_or_default())
}
