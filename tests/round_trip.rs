//! A process that is exported to BPMN and imported again is the same process.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;
use tokenway_model::yaml::{self, Node};
use tokenway_model::{FileLimits, Source, Span};
use tokenway_scenario::{Runner, find_files};
use tokenway_tests::repository;

fn parse(text: &str) -> Node {
    let (tree, diagnostics) = yaml::parse(&Source::new("test.yaml", text), &FileLimits::default());
    tree.unwrap_or_else(|| panic!("{diagnostics:?}"))
}

/// Writes each process beside the others, under the name by which a `call` finds it.
fn save(folder: &Path, texts: impl IntoIterator<Item = String>) -> Vec<PathBuf> {
    let write = |text: String| {
        let path = folder.join(format!("{}.yaml", parse(&text).get("process").unwrap().as_key()));
        fs::write(&path, text).unwrap();
        path
    };
    texts.into_iter().map(write).collect()
}

/// The XML, and the processes that are imported from it.
fn round_trip(files: &[PathBuf]) -> (String, Vec<String>) {
    let xml = tokenway::export(files).unwrap().xml;
    assert_eq!(xml, tokenway::export(files).unwrap().xml);
    let document = roxmltree::Document::parse(&xml).unwrap();
    let mut ids: Vec<&str> = document.descendants().filter_map(|element| element.attribute("id")).collect();
    ids.sort_unstable();
    assert_eq!(ids.windows(2).find(|pair| pair[0] == pair[1]), None);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("exported.bpmn");
    fs::write(&path, &xml).unwrap();
    let imported = tokenway::import(&path).unwrap().files.into_iter().map(|file| file.yaml).collect();
    (xml, imported)
}

/// Each element in order. Import may put a node's own keys in another order, so those are sorted.
fn contents(xml: &str) -> Vec<String> {
    let describe = |element: roxmltree::Node| {
        let (name, text) = (element.tag_name().name(), element.text().unwrap_or_default());
        let attributes: Vec<_> = element.attributes().map(|it| (it.name(), it.value())).collect();
        if name != "keys" {
            return format!("{name} {attributes:?} {text}");
        }
        let mut keys = parse(text).as_map().unwrap().to_vec();
        keys.sort_by(|(a, _), (b, _)| a.as_key().cmp(b.as_key()));
        yaml::write(&Node::map(keys, Span::default()))
    };
    roxmltree::Document::parse(xml).unwrap().descendants().filter(|it| it.is_element()).map(describe).collect()
}

/// BPMN holds no decisions, so they go round it.
fn is_decision(entry: &Node, scenarios: &Path) -> bool {
    let Some(name) = entry.as_text() else { return entry.get("decision").is_some() };
    name.ends_with(".dmn") || fs::read_to_string(scenarios.with_file_name(name)).unwrap().starts_with("decision:")
}

fn assert_scenarios_pass_after_round_trip(file: &Path) {
    let (before, after) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let scenarios = parse(&fs::read_to_string(file).unwrap());
    let listed = scenarios.get("processes").unwrap().as_list().unwrap().iter();
    let (decisions, processes): (Vec<&Node>, Vec<&Node>) = listed.partition(|entry| is_decision(entry, file));
    if processes.is_empty() {
        return;
    }
    let originals = processes.iter().flat_map(|it| match it.as_text() {
        Some(name) => vec![file.with_file_name(name)],
        None => save(before.path(), [yaml::write(it)]),
    });
    let (xml, imported) = round_trip(&originals.collect::<Vec<_>>());
    let imported = save(after.path(), imported);
    let (found, expected) = (contents(&tokenway::export(&imported).unwrap().xml), contents(&xml));
    for place in 0..found.len().max(expected.len()) {
        assert_eq!(found.get(place), expected.get(place), "{} changed", file.display());
    }

    let as_node = |path: &PathBuf| Node::text(path.to_str().unwrap(), Span::default());
    let decisions =
        decisions.into_iter().map(|it| it.as_text().map_or(it.clone(), |name| as_node(&file.with_file_name(name))));
    let paths = imported.iter().map(as_node).chain(decisions);
    let mut entries = scenarios.as_map().unwrap().to_vec();
    entries.iter_mut().find(|(key, _)| key.as_key() == "processes").unwrap().1 =
        Node::list(paths.collect(), Span::default());
    let copy = after.path().join("imported.test.yaml");
    fs::write(&copy, yaml::write(&Node::map(entries, Span::default()))).unwrap();
    let report = Runner::in_memory().run_file(&copy);
    assert!(report.failed() == 0 && report.passed() > 0, "{}:\n{report}", file.display());
}

fn assert_all_pass(folder: &str) {
    let files = find_files(&[repository(folder)]).unwrap();
    assert!(!files.is_empty());
    files.iter().for_each(|file| assert_scenarios_pass_after_round_trip(file));
}

#[test]
fn the_bundled_processes_pass_their_scenarios() {
    assert_all_pass("processes");
}

#[test]
fn the_engines_cases_pass() {
    assert_all_pass("tests/cases");
}

/// The processes must be written as import writes them. Gives the XML.
fn assert_same_after_round_trip(texts: &[&str]) -> String {
    let folder = tempfile::tempdir().unwrap();
    let (xml, imported) = round_trip(&save(folder.path(), texts.iter().map(|text| text.to_string())));
    let data = |text: &str| serde_json::from_str::<Value>(&parse(text).to_value().unwrap().to_json()).unwrap();
    assert_eq!(imported.len(), texts.len());
    for (original, imported) in texts.iter().zip(&imported) {
        assert_eq!(data(imported), data(original), "{xml}");
    }
    xml
}

#[test]
fn awkward_ids_survive() {
    let caller = r#"
process: 1st
nodes:
  start: { type: start, next: two words }
  two words: { type: call, process: 2nd, next: "a:b" }
  "a:b": { type: task, boundary: { "<late>": { after: "${\"1h\"}", next: проверка } }, next: a_b }
  a_b: { type: task, next: проверка }
  проверка: { type: task, next: Flow_a_b_a_b }
  Flow_a_b_a_b: { type: task, next: 🙂 }
  🙂: { type: end }
"#;
    let called = "{ process: 2nd, nodes: { start: { type: start, next: Definitions }, Definitions: { type: end } } }";
    let xml = assert_same_after_round_trip(&[caller, called]);
    for kept in ["start", "a_b", "проверка", "Flow_a_b_a_b"] {
        assert!(xml.contains(&format!(r#" id="{kept}""#)), "{kept} in {xml}");
    }
}

#[test]
fn awkward_texts_survive() {
    let xml = assert_same_after_round_trip(&[r#"
process: texts
name: "</process> & \"quotes\" ]]>"
description: "one\r\ntwo\n\n  three"
variables: { note: "<b>\u0000</b>", exact: 0.10 }
nodes:
  start: { type: start, name: "two\nlines\tand a tab", lane: "<lane>", next: bell }
  bell: { type: task, name: "ring \u0007", description: "clear \u001b[2J", next: write }
  write: { type: script_task, name: "${note} and $${note}", script: "note = \"]]> &amp; <\";", next: choose }
  choose:
    type: exclusive_gateway
    next:
      - { to: end, when: "note < \"&\"", name: "<less>" }
      - { to: wait, when: "note == \"\u0001\"", name: "odd \u0001" }
  wait: { type: catch, message: "a <message> & more", key: "${note}", next: end }
  end: { type: end, name: "007" }
"#]);
    assert!(!xml.contains(|character: char| character.is_control() && character != '\n'), "{xml}");
}

#[test]
fn placeholders_survive_as_their_elements() {
    let xml = assert_same_after_round_trip(&[r#"
process: draft
strict: false
nodes:
  start: { type: start, next: rate }
  rate:
    type: task
    placeholder: "businessRuleTask: needs a decision table"
    boundary:
      changed: { placeholder: "conditionalEventDefinition: watches data", interrupt: false, next: end }
    next: choose
  choose:
    type: inclusive_gateway
    placeholder: "complexGateway: has a rule of its own"
    next:
      - { to: end, placeholder: "conditionExpression: is in Groovy" }
  end: { type: end, placeholder: "escalationEventDefinition: escalates" }
"#]);
    for element in ["businessRuleTask", "conditionalEventDefinition", "complexGateway", "escalationEventDefinition"] {
        assert!(xml.contains(&format!("<{element}")), "{element} in {xml}");
    }
}
