//! BPMN as other tools write it: what runs, what is refused by name, and what is listed.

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
        ("escalation", r#"<intermediateThrowEvent id="n"><escalationEventDefinition/></intermediateThrowEvent>"#),
        ("conditional", r#"<intermediateCatchEvent id="n"><conditionalEventDefinition/></intermediateCatchEvent>"#),
        (
            "timeCycle",
            r#"<intermediateCatchEvent id="n"><timerEventDefinition><timeCycle>0 0 9 * * ?</timeCycle></timerEventDefinition></intermediateCatchEvent>"#,
        ),
        ("class", r#"<serviceTask id="n" c:class="com.example.Pay"/>"#),
        (
            "executionListener",
            r#"<task id="n"><extensionElements><c:executionListener event="end"/></extensionElements></task>"#,
        ),
        ("skipExpression", r#"<userTask id="n" f:skipExpression="${true}"/>"#),
        ("one fixed group", r#"<userTask id="n" c:candidateGroups="a, b"/>"#),
        (
            "all variables",
            r#"<callActivity id="n" calledElement="p"><extensionElements><c:in variables="all"/></extensionElements></callActivity>"#,
        ),
        (
            "negative",
            r#"<task id="n"><multiInstanceLoopCharacteristics><loopCardinality>-1</loopCardinality></multiInstanceLoopCharacteristics></task>"#,
        ),
        (
            "earlier mapping",
            r#"<task id="n"><extensionElements><z:ioMapping><z:input source="=n + 1" target="x"/><z:input source="=x * 2" target="y"/></z:ioMapping></extensionElements></task>"#,
        ),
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
fn a_camunda_task_keeps_its_people_its_form_and_its_mappings() {
    let engine = engine_with(&around(
        "",
        r#"<userTask id="n" name="Pay ${it}" c:candidateGroups="sales" c:asyncBefore="true"><extensionElements>
          <c:formData><c:formField id="count" type="long"><c:validation><c:constraint name="required"/><c:constraint name="min" config="2"/></c:validation></c:formField>
            <c:formField id="size" type="enum" defaultValue="s"><c:value id="s" name="Small"/><c:value id="l" name="Large"/></c:formField></c:formData>
          <c:inputOutput><c:outputParameter name="half">${count / 2}</c:outputParameter></c:inputOutput>
        </extensionElements></userTask>"#,
    ));
    engine.start(Start::new("p")).unwrap();
    assert_eq!(engine.as_user("zoe").tasks(TaskQuery::new()).unwrap(), []);
    let (anna, task) = (engine.as_user("anna"), engine.tasks(TaskQuery::new()).unwrap().remove(0));
    assert_eq!(task.name, "Pay ${it}");
    assert_eq!(anna.complete(Complete::new(task.id).set("count", 1)).unwrap_err().fields()[0].code, "min");
    let variables =
        engine.instance(anna.complete(Complete::new(task.id).set("count", 3)).unwrap().id).unwrap().variables;
    assert_eq!(
        ["count", "size", "half"].map(|name| variables[name].clone()),
        [3.into(), "s".into(), Value::from(Decimal::new(15, 1))]
    );
}

#[test]
fn a_zeebe_job_runs_for_each_item_and_a_message_finds_its_key() {
    let message = r#"<message id="m" name="paid"><extensionElements><z:subscription correlationKey="=order.id"/></extensionElements></message>"#;
    let nodes = r#"<startEvent id="s"/><serviceTask id="n"><extensionElements><z:taskDefinition type="price" retries="1"/>
        <z:ioMapping><z:input source="=item" target="what"/></z:ioMapping></extensionElements>
        <multiInstanceLoopCharacteristics><extensionElements>
          <z:loopCharacteristics inputCollection="=order.items" inputElement="item" outputCollection="prices" outputElement="=price"/>
        </extensionElements></multiInstanceLoopCharacteristics></serviceTask>
        <receiveTask id="r" messageRef="m"/><endEvent id="e"/>
        <boundaryEvent id="late" attachedToRef="r"><timerEventDefinition><timeDuration>P1D</timeDuration></timerEventDefinition></boundaryEvent>"#;
    let engine = engine_with(&file(message, &format!("{nodes}{}", flows("s n r e"))));
    let instance = engine
        .start(Start::new("p").set("order", Value::from_json(r#"{"id": 7, "items": ["a", "b"]}"#).unwrap()))
        .unwrap();
    for job in engine.take_jobs(TakeJobs::new("price").max(9)).unwrap() {
        engine.finish_job(FinishJob::new(job.lease).set("price", format!("{}!", job.values["what"]))).unwrap();
    }
    assert!(engine.tick().unwrap().next_due.is_some());
    assert_eq!(engine.message(Message::new("paid").key("7")).unwrap().delivered, 1);
    let ended = engine.instance(instance.id).unwrap();
    assert_eq!((ended.status, &ended.variables["prices"]), (Status::Completed, &["a!", "b!"].into()));
}

#[test]
fn a_completion_condition_counts_instances() {
    let engine = engine_with(&around(
        "",
        r#"<userTask id="n" f:assignee="${voter}"><multiInstanceLoopCharacteristics f:collection="voters" f:elementVariable="voter">
        <completionCondition>${nrOfCompletedInstances / nrOfInstances >= 0.6}</completionCondition></multiInstanceLoopCharacteristics></userTask>"#,
    ));
    engine.start(Start::new("p").set("voters", ["a", "b", "c"])).unwrap();
    let vote = |user| {
        engine
            .as_user(user)
            .complete(Complete::new(engine.as_user(user).tasks(TaskQuery::new()).unwrap()[0].id))
            .unwrap()
            .status
    };
    assert_eq!([vote("c"), vote("a")], [Status::Running, Status::Completed]);
}

#[test]
fn links_and_implied_starts_run() {
    let link = |kind: &str, id: &str| {
        format!(r#"<intermediate{kind}Event id="{id}"><linkEventDefinition name="over"/></intermediate{kind}Event>"#)
    };
    let nodes = format!(
        r#"<task id="a"/><userTask id="b"/><userTask id="c"/>{}{}{}{}"#,
        link("Throw", "out"),
        link("Catch", "in"),
        flows("a out"),
        flows("in b")
    );
    let engine = engine_with(&file("", &nodes));
    assert_eq!(waiting(&engine, &engine.start(Start::new("p")).unwrap()), ["b", "c"]);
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
    let cases = [
        ("invalid_xml", format!(r#"<!DOCTYPE d [<!ENTITY e "text">]>{}"#, "<d>&e;</d>")),
        ("nesting_too_deep", "<a b='/>'>".repeat(200_000)),
        ("invalid_xml", around("", "<task id='n'>")),
        ("no_process", "<html/>".to_owned()),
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

#[test]
fn a_form_keeps_current_values_and_a_completion_condition_sees_it() {
    let engine = engine_with(&around(
        "",
        r#"<userTask id="n"><extensionElements><z:assignmentDefinition candidateGroups='=["sales"]'/><c:formData>
          <c:formField id="ok" type="boolean"/><c:formField id="amount" type="long" defaultValue="0"/>
          <c:formField id="day" type="date" defaultValue="01/02/2026"/></c:formData></extensionElements>
        <multiInstanceLoopCharacteristics isSequential="true"><loopCardinality>3</loopCardinality>
          <completionCondition>${ok == false}</completionCondition></multiInstanceLoopCharacteristics></userTask>"#,
    ));
    let id = engine.start(Start::new("p").set("ok", true).set("amount", 500)).unwrap().id;
    let task = engine.tasks(TaskQuery::new()).unwrap().remove(0);
    assert_eq!(task.group.as_deref(), Some("sales"));
    assert_eq!(
        engine.as_user("anna").complete(Complete::new(task.id).set("ok", false)).unwrap().status,
        Status::Completed
    );
    let variables = engine.instance(id).unwrap().variables;
    assert_eq!(["ok", "amount", "day"].map(|name| variables[name].to_string()), ["false", "500", "2026-02-01"]);
}

#[test]
fn each_instance_of_a_zeebe_subprocess_answers_for_itself() {
    let inside = r#"<scriptTask id="a"><extensionElements><z:script expression="=item * 2" resultVariable="result"/></extensionElements></scriptTask><task id="b"/>"#;
    let each = r#"<multiInstanceLoopCharacteristics><extensionElements><z:loopCharacteristics inputCollection="=[1, 2, 3]" inputElement="item" outputCollection="all" outputElement="=result"/></extensionElements></multiInstanceLoopCharacteristics>"#;
    let engine =
        engine_with(&around("", &format!(r#"<subProcess id="n">{each}{inside}{}</subProcess>"#, flows("a b"))));
    assert_eq!(engine.start(Start::new("p")).unwrap().variables["all"], [2, 4, 6].into());
}

#[test]
fn a_catcher_without_a_code_takes_every_error() {
    let errors = r#"<error id="any" name="Trouble"/><error id="x" errorCode="X"/>"#;
    let nodes = r#"<subProcess id="n"><endEvent id="fail"><errorEventDefinition errorRef="x"/></endEvent></subProcess>
        <boundaryEvent id="b" attachedToRef="n"><errorEventDefinition errorRef="any"/></boundaryEvent><userTask id="mend"/>"#;
    let engine = engine_with(&around(errors, &format!("{nodes}{}", flows("b mend"))));
    assert_eq!(waiting(&engine, &engine.start(Start::new("p")).unwrap()), ["mend"]);
}
