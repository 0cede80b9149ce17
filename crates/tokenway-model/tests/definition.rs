//! What a correct file compiles to.

use tokenway_model::yaml::{self, Node};
use tokenway_model::*;
use tokenway_script::{Fault, Name, ScriptLimits, Setting, Timestamp, Value};

const EVERYTHING: &str = include_str!("cases/everything.yaml");

fn load(text: &str) -> Definition {
    let compiled = compile(&Source::new("test.yaml", text), &FileLimits::default());
    let shown: Vec<String> = compiled.diagnostics.iter().map(ToString::to_string).collect();
    assert!(shown.is_empty(), "{}", shown.join("\n"));
    compiled.definition.unwrap()
}

fn ids(definition: &Definition, nodes: &[NodeIx]) -> String {
    nodes.iter().map(|&ix| &*definition[ix].id).collect::<Vec<_>>().join(" ")
}

fn names(variables: &[(Name, Value)]) -> String {
    variables.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(" ")
}

fn literal(template: &Option<Template>) -> String {
    template.as_ref().unwrap().literal().unwrap().to_json()
}

#[test]
fn scopes_hold_their_nodes_and_variables() {
    let process = load(EVERYTHING);
    let top = &process.top;
    assert_eq!(
        names(&top.variables),
        "total exact code answer people paid requester manager \
         price count urgent version mail day moment size helpers note votes"
    );
    let values: Value = top.variables[..4].iter().map(|(_, value)| value.clone()).collect();
    assert_eq!(values.to_json(), r#"[0,12345678901234567.89,"007","no"]"#);
    assert_eq!(top.start, process.find("request"));
    assert_eq!(ids(&process, &top.triggered_starts), "nightly");
    assert_eq!(ids(&process, &top.event_subprocesses), "on_recall");
    assert_eq!(ids(&process, &top.inclusive_joins), "rejoin");
    assert!(
        ids(&process, &top.nodes)
            .starts_with("request nightly add_up vote nudge nudged decide refused split box failed sign")
    );

    // `note` is a field of a later task outside, so the subprocess does not get one of its own.
    let inside = process.scope(process.find("box"));
    assert_eq!(
        (names(&inside.variables).as_str(), ids(&process, &inside.nodes).as_str()),
        ("rate offer", "enter bid stop")
    );
    let node = |id| &process[process.find(id).unwrap()];
    assert_eq!((node("bid").parent, node("failed").parent), (process.find("box"), None));
    assert_eq!(node("vote").activity.local_fields.join(" "), "agree");
    assert_eq!(node("sign").activity.local_fields.join(" "), "note reply");
    assert!(matches!(node("vote").role(), Some(RoleRef::Item(name)) if &**name == "voter"));
    assert!(matches!(node("sign").role(), Some(RoleRef::Declared(1))));
}

#[test]
fn flows_have_ids_and_defaults() {
    let process = load(EVERYTHING);
    let flows = process[process.find("decide").unwrap()].outgoing.iter().map(|&ix| &process[ix]);
    let flows: Vec<_> = flows.map(|flow| (&*flow.id, flow.default, flow.when.as_ref().map(|it| it.source()))).collect();
    assert_eq!(
        flows,
        [
            ("decide->refused", true, None),
            ("decide->split", false, Some("!(total > 5) && !urgent")),
            ("decide->split#2", false, Some("urgent"))
        ]
    );
    let odd =
        load("process: p\nnodes: { s: { type: start, next: [e, e, e#2] }, e: { type: end }, e#2: { type: end } }");
    assert_eq!(odd.flows.iter().map(|flow| &*flow.id).collect::<Vec<_>>(), ["s->e", "s->e#2", "s->e#2#2"]);
}

#[test]
fn events_and_fields_keep_what_was_written() {
    let process = load(EVERYTHING);
    let node = |id| &process[process.find(id).unwrap()];
    let NodeKind::Throw(Some(Throw::Message { key, ttl, .. })) = &node("tell").kind else { panic!() };
    assert_eq!([literal(key), literal(ttl)], [r#""007""#, r#""2h""#]);
    assert!(matches!(node("failed").event(), Some(Event { trigger: Trigger::Error(None), interrupt: true, .. })));
    assert!(matches!(node("nudge").event(), Some(Event { trigger: Trigger::After(_), interrupt: false, .. })));
    assert_eq!(node("vote").label(), "Approve … for …, not ${this}");

    let field = |name: &str| node("request").form().unwrap().fields.iter().find(|it| &*it.name == name).unwrap();
    assert_eq!([literal(&field("price").label), literal(&field("version").default)], [r#""1.10""#; 2]);
    assert_eq!([literal(&field("count").min), literal(&field("day").min)], ["1", r#""2026-12-25""#]);
    assert_eq!(literal(&field("size").options), r#"[1,"two",{"label":"Three","value":3}]"#);
    let pattern = &field("version").pattern.as_ref().unwrap().1;
    assert_eq!(["1.2", "1.2x", "1.2\n"].map(|text| pattern.is_match(text)), [true, false, false]);
}

fn evaluate(written: &str, limits: ScriptLimits) -> Result<Value, Fault> {
    let process = load(&format!(
        "process: p\nvariables: {{ n: 0, list: 0, none: 0 }}\nnodes:\n  e: {{ type: end }}\n  \
         s: {{ type: start, next: e, form: {{ fields: {{ f: {{ type: list, default: {written} }} }} }} }}"
    ));
    let template = process.nodes[1].form().unwrap().fields[0].default.as_ref().unwrap();
    assert_eq!(template.reads("list"), written.contains("list"));
    let values = Value::from_json(r#"{"n": 2.50, "list": [1, "a"], "none": null}"#).unwrap();
    template.evaluate(&Setting::new(Timestamp::from_unix_micros(0), limits), &|name| values.get(name).cloned())
}

#[test]
fn templates_interpolate() {
    for (written, json) in [
        ("'${n}'", "2.50"),
        ("'${list}'", r#"[1,"a"]"#),
        ("'${n} '", r#""2.50 ""#),
        ("'<${list}|${none}>'", r#""<1, a|>""#),
        ("'$${n} costs $ ${n}'", r#""${n} costs $ 2.50""#),
        (r#"'${"}" + "\"}"}${ if n > 1 { `a${n}}` } else { "" } }'"#, r#""}\"}a2.50}""#),
        ("[1, '${n}', { a: 'x${n}' }]", r#"[1,2.50,{"a":"x2.50"}]"#),
    ] {
        assert_eq!(evaluate(written, ScriptLimits::default()).unwrap().to_json(), json, "{written}");
    }
    let small = ScriptLimits { value_bytes: 40, ..ScriptLimits::default() };
    assert!(matches!(evaluate(&format!("'{}'", "${list}".repeat(50)), small), Err(Fault::Limit(_))));
}

#[test]
fn the_graph_is_kept_unless_it_is_itself_broken() {
    for (from, to, kept) in [("twice(net)", "twice(nett)", true), ("next: done", "next: dome", false)] {
        let compiled = compile(&Source::new("test.yaml", EVERYTHING.replace(from, to)), &FileLimits::default());
        assert_eq!((compiled.has_errors(), compiled.definition.is_some()), (true, kept), "{to}");
    }
}

#[test]
fn a_tree_from_another_front_end_is_placed_by_its_spans() {
    let source = Source::new("order.bpmn", "<task>\n<script>1 + typo</script>\n<name>&lt;${typo}</name>");
    let tree = r#"{"process": "p", "nodes": {"s": {"type": "start", "next": "e"}, "e": {"type": "end"}}}"#;
    let mut tree = Node::from_value(&Value::from_json(tree).unwrap(), Span::new(900, 1000));
    let entry = |key: &str, value| (Node::text(key, Span::default()), value);
    let table = vec![
        entry("rows", Node::text("1 + typo", Span::new(7, 32))),
        entry("columns", Node::map(Vec::new(), Span::default())),
    ];
    let summary =
        vec![entry("table", Node::map(table, tree.span)), entry("text", Node::text("<${typo}", Span::new(33, 57)))];
    let yaml::Content::Map(entries) = &mut tree.content else { panic!() };
    entries.push(entry("summary", Node::map(summary, Span::default())));
    let places: Vec<_> = compile_tree(&source, &tree).diagnostics.iter().map(|it| (it.line, it.column)).collect();
    assert_eq!(places, [(2, 13), (3, 1)]);
}

#[test]
fn directories() {
    let read = |text: &str| {
        let source = Source::new("directory.yaml", text);
        read_directory(&source, &yaml::parse(&source, &FileLimits::default()).0.unwrap())
    };
    let directory = read("groups: { Группа МП-15-1: [007, no, 007], empty: }\nusers: { 007: James }").unwrap();
    assert_eq!(directory.groups["Группа МП-15-1"], ["007", "no"]);
    assert!(directory.groups["empty"].is_empty());
    assert_eq!(directory.users["007"], "James".into());
    let problems = read("group: { a: [[b], ''] }").unwrap_err();
    assert_eq!(problems.iter().map(|it| &it.code).collect::<Vec<_>>(), ["unknown_key", "wrong_type", "invalid_name"]);
}

#[test]
fn the_schema_describes_every_key_of_every_node() {
    let schema: serde_json::Value = serde_json::from_str(&schema()).unwrap();
    let tree = yaml::parse(&Source::new("", EVERYTHING), &FileLimits::default()).0.unwrap();
    let describes = |schema: &serde_json::Value, map: &Node| {
        assert_eq!(schema["additionalProperties"], false);
        for (key, _) in map.as_map().unwrap() {
            assert!(schema["properties"][key.as_key()]["description"].is_string(), "{}", key.as_key());
        }
    };
    describes(&schema, &tree);
    let nodes = tree.get("nodes").unwrap().as_map().unwrap();
    let cases = schema["definitions"]["node"]["allOf"].as_array().unwrap();
    for (_, node) in nodes {
        let kind = node.get("type").unwrap().as_key();
        describes(&cases.iter().find(|case| case["if"]["properties"]["type"]["const"] == kind).unwrap()["then"], node);
    }
}
