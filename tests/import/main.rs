//! BPMN as other tools write it: what is read, what is refused by name, and what is listed.

mod decisions;
mod events;
mod extensions;
mod meaning;
mod odd_flows;
mod variables;

use tokenway::*;

fn file(shared: &str, process: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<definitions xmlns="http://www.omg.org/spec/BPMN/20100524/MODEL" xmlns:c="http://camunda.org/schema/1.0/bpmn" xmlns:z="http://camunda.org/schema/zeebe/1.0" xmlns:f="http://flowable.org/bpmn">{shared}
<process id="p">
{process}
</process></definitions>"#
    )
}

fn flows(path: &str) -> String {
    let ids: Vec<&str> = path.split(' ').collect();
    ids.windows(2)
        .map(|ends| format!(r#"<sequenceFlow id="{0}_{1}" sourceRef="{0}" targetRef="{1}"/>"#, ends[0], ends[1]))
        .collect()
}

/// One node with the id `n`, on line 4, between a start and an end.
fn around(shared: &str, node: &str) -> String {
    file(shared, &format!(r#"{node}<startEvent id="s"/><endEvent id="e"/>{}"#, flows("s n e")))
}

fn extended(element: &str, attributes: &str, extensions: &str) -> String {
    format!("<{element} {attributes}><extensionElements>{extensions}</extensionElements></{element}>")
}

fn case(name: &str) -> std::path::PathBuf {
    tokenway_tests::repository("tests/cases/imports").join(name)
}

fn json(text: &str) -> Value {
    Value::from_json(text).unwrap()
}

fn engine_with(xml: &str) -> Engine {
    let engine = Engine::builder().directory(Roster::new().group("sales", ["anna", "boris"])).in_memory();
    engine.load_str(xml).unwrap();
    engine
}

fn waiting(engine: &Engine, instance: &Instance) -> Vec<String> {
    engine.tokens(instance.id).unwrap().into_iter().map(|token| token.node).collect()
}

#[test]
fn what_cannot_run_is_refused_by_name_at_its_line_and_can_still_be_checked_and_drawn() {
    let cases = [
        ("complexGateway", r#"<complexGateway id="n"/>"#),
        ("adHocSubProcess", r#"<adHocSubProcess id="n"><task id="t"/></adHocSubProcess>"#),
        ("businessRuleTask", r#"<businessRuleTask id="n"/>"#),
        ("startQuantity", r#"<task id="n" startQuantity="2"/>"#),
        ("groovy", r#"<scriptTask id="n" scriptFormat="groovy"><script>x = 1</script></scriptTask>"#),
        ("escalation", r#"<intermediateCatchEvent id="n"><escalationEventDefinition/></intermediateCatchEvent>"#),
        ("conditional", r#"<intermediateCatchEvent id="n"><conditionalEventDefinition/></intermediateCatchEvent>"#),
        (
            "timeCycle",
            r#"<intermediateCatchEvent id="n"><timerEventDefinition><timeCycle>30 0 9 * * ?</timeCycle></timerEventDefinition></intermediateCatchEvent>"#,
        ),
        (
            "executionListener",
            r#"<task id="n"><extensionElements><c:executionListener event="end"/></extensionElements></task>"#,
        ),
        ("skipExpression", r#"<userTask id="n" f:skipExpression="${true}"/>"#),
        (
            "negative",
            r#"<task id="n"><multiInstanceLoopCharacteristics><loopCardinality>-1</loopCardinality></multiInstanceLoopCharacteristics></task>"#,
        ),
        ("$INITIATOR", r#"<userTask id="n" f:assignee="$INITIATOR"/>"#),
        ("mailer.send", r#"<serviceTask id="n" c:expression="${mailer.send(order).id}"/>"#),
        (
            "header",
            r#"<serviceTask id="n"><extensionElements><z:ioMapping><z:input source="=1" target="x"/></z:ioMapping><z:taskHeaders><z:header key="x" value="2"/></z:taskHeaders></extensionElements></serviceTask>"#,
        ),
        ("missing", r#"<exclusiveGateway id="n"/><sequenceFlow id="x" sourceRef="n" targetRef="e"/>"#),
    ];
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("model.bpmn");
    for (name, node) in cases {
        std::fs::write(&path, around("", node)).unwrap();
        let refusal = Engine::in_memory().load(&path).unwrap_err();
        let error = refusal.diagnostics().iter().find(|found| found.severity == Severity::Error).unwrap();
        assert!(error.code == "placeholder" && error.message.contains(name) && error.line == 4, "{name}: {error}");
        assert_eq!(check(&path).soundness, Soundness::Sound, "{name}");
        assert!(draw(&path).unwrap()[0].svg.contains(r#"data-node="n""#));
        assert!(
            Engine::in_memory().load_str(&import(&path).unwrap().files[0].yaml).unwrap_err().message().contains(name)
        );
    }
}

#[test]
fn what_has_no_effect_is_listed() {
    let loaded = Engine::in_memory()
        .load_str(&around("", r#"<task id="n" c:asyncBefore="true"/><textAnnotation id="t"/>"#))
        .unwrap();
    assert_eq!(
        loaded.warnings.iter().map(|found| &*found.message).collect::<Vec<_>>(),
        ["left out: `asyncBefore`", "left out: `textAnnotation`"]
    );
}

#[test]
fn files_are_read_as_tools_save_them() {
    let xml = around("", r#"<userTask id="n" name="Prüfung"/>"#);
    let latin: Vec<u8> = xml.replace("UTF-8", "ISO-8859-1").chars().map(|letter| letter as u8).collect();
    let wide =
        format!("\u{feff}{}", xml.replace("UTF-8", "UTF-16")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    let prefixed = xml.replace('<', "<b:").replace("<b:/", "</b:").replace("<b:?", "<?").replace("xmlns=", "xmlns:b=");
    for bytes in [latin, wide, prefixed.into(), format!("\n  {}", xml.replace('\n', "\r\n")).into()] {
        let engine = Engine::in_memory();
        engine.deploy(Deploy::new().text("model.bpmn", bytes)).unwrap();
        engine.start(Start::new("p")).unwrap();
        assert_eq!(engine.tasks(TaskQuery::new()).unwrap()[0].name, "Prüfung");
    }
}

#[test]
fn hostile_and_broken_files_are_refused() {
    let attributes = |name: &str, count: usize| (0..count).map(|n| format!(" {name}{n}='x=y'")).collect::<String>();
    let cases = [
        ("invalid_xml", format!(r#"<!DOCTYPE d [<!ENTITY e "text">]>{}"#, "<d>&e;</d>")),
        ("nesting_too_deep", "<a b='/>'>".repeat(200_000)),
        ("invalid_xml", around("", "<task id='n'>")),
        ("no_process", "<html/>".to_owned()),
        ("no_process", format!("<d{}/>", attributes("a", 500))),
        ("invalid_xml", format!("<d{}/>", attributes("a", 501))),
        ("invalid_xml", format!("<d{}><e{}/></d>", attributes("xmlns:a", 300), attributes("xmlns:b", 300))),
    ];
    for (code, xml) in cases {
        assert_eq!(Engine::in_memory().load_str(&xml).unwrap_err().diagnostics()[0].code, code);
    }
}

#[test]
fn the_program_takes_bpmn_wherever_it_takes_a_file() {
    let sandbox = tokenway_tests::Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
        .with("m.bpmn", &around("", r#"<userTask id="n" name="Look"/>"#));
    sandbox.pipe("\n\n", &["play", "m.bpmn"]).exits(0).shows(&["Look"]);
    assert_eq!(sandbox.run(&["--json", "deploy", "m.bpmn"]).exits(0).json()[0]["process"], "p");
    assert_eq!(
        sandbox.run(&["--json", "import", "m.bpmn", "-o", "out"]).exits(0).json()["files"].as_array().unwrap().len(),
        1
    );
    sandbox.run(&["export", "out/p.yaml", "-o", "again.bpmn"]).exits(0);
    sandbox.run(&["draw", "again.bpmn", "-o", "again.svg"]).exits(0);
    let sandbox = sandbox.with("out/p.yaml", "edited");
    sandbox.run(&["import", "m.bpmn", "-o", "out"]).exits(1).shows(&["--force"]);
}
