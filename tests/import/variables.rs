//! Each engine's rules for where a variable lives, and who sees it.

use tokenway::*;

use crate::{around, engine_with, extended, file, flows, json, waiting};

const CHILD: &str = r#"<process id="q"><serviceTask id="work"/></process>"#;

fn take(engine: &Engine, job: &str) -> Job {
    engine.take_jobs(TakeJobs::new(job)).unwrap().remove(0)
}

fn condition(from: &str, to: &str, text: &str) -> String {
    let flow = format!(r#"<sequenceFlow id="{from}_{to}" sourceRef="{from}" targetRef="{to}">"#);
    format!("{flow}<conditionExpression>{text}</conditionExpression></sequenceFlow>")
}

/// Starts with `a` and `b`, and lets the child's worker answer with `b` and `c`. Gives what it saw, and what is left.
fn cross(attributes: &str, extensions: &str) -> [Value; 2] {
    let engine = engine_with(&around(CHILD, &extended("callActivity", &format!(r#"id="n" {attributes}"#), extensions)));
    let id = engine.start(Start::new("p").set("a", 1).set("b", 2)).unwrap().id;
    let job = take(&engine, "work");
    engine.finish_job(FinishJob::new(job.lease).set("b", 20).set("c", 30)).unwrap();
    let ended = engine.instance(id).unwrap();
    assert_eq!(ended.status, Status::Completed, "{extensions}");
    [job.values.into(), ended.variables.into()]
}

#[test]
fn what_crosses_a_call_is_what_would_have_crossed() {
    let local = r#"<c:inputOutput><c:inputParameter name="c">${a + 4}</c:inputParameter></c:inputOutput>"#;
    let reads_c = r#"<c:inputOutput><c:outputParameter name="d">${c + a}</c:outputParameter></c:inputOutput>"#;
    let camunda7 = [
        (local.to_owned(), "{}", r#"{"a":1,"b":2}"#),
        (
            r#"<c:in variables="all"/><c:out variables="all"/>"#.to_owned(),
            r#"{"a":1,"b":2}"#,
            r#"{"a":1,"b":20,"c":30}"#,
        ),
        (
            format!(r#"<c:in variables="all" local="true"/><c:out variables="all"/>{local}"#),
            r#"{"c":5}"#,
            r#"{"a":1,"b":20}"#,
        ),
        (format!(r#"<c:out source="c" target="c" local="true"/>{reads_c}"#), "{}", r#"{"a":1,"b":2,"d":31}"#),
        (format!(r#"<c:out variables="all" local="true"/>{reads_c}"#), "{}", r#"{"a":1,"b":2,"d":31}"#),
        (
            r#"<c:in source="gone" target="x"/><c:out sourceExpression="${b + c}" target="a"/>"#.to_owned(),
            r#"{"x":null}"#,
            r#"{"a":50,"b":2}"#,
        ),
    ];
    for (extensions, seen, left) in camunda7 {
        assert_eq!(cross(r#"calledElement="q""#, &extensions), [json(seen), json(left)], "{extensions}");
    }
    let inherited = cross(r#"calledElement="q" f:inheritVariables="true""#, "");
    assert_eq!(inherited, [json(r#"{"a":1,"b":2}"#), json(r#"{"a":1,"b":2}"#)]);

    let camunda8 = [
        ("", "", r#"{"a":1,"b":2}"#, r#"{"a":1,"b":20,"c":30}"#),
        (
            r#"propagateAllParentVariables="false""#,
            r#"<z:input source="=7" target="b"/>"#,
            r#"{"b":7}"#,
            r#"{"a":1,"b":2,"c":30}"#,
        ),
        ("", r#"<z:output source="=c" target="d.e"/>"#, r#"{"a":1,"b":2}"#, r#"{"a":1,"b":2,"d":{"e":30}}"#),
        (r#"propagateAllChildVariables="false""#, "", r#"{"a":1,"b":2}"#, r#"{"a":1,"b":2}"#),
    ];
    for (flags, mappings, seen, left) in camunda8 {
        let extensions = format!(r#"<z:calledElement processId="q" {flags}/><z:ioMapping>{mappings}</z:ioMapping>"#);
        assert_eq!(cross("", &extensions), [json(seen), json(left)], "{extensions}");
    }
}

#[test]
fn a_worker_sees_every_variable_in_sight() {
    let engine = Engine::in_memory();
    engine.load(crate::case("worker-with-one-input.bpmn")).unwrap();
    engine.start(Start::new("p").set("total", 5).set("orderId", "A")).unwrap();
    assert_eq!(Value::from(take(&engine, "pay").values), json(r#"{"total":5,"orderId":"A","amount":5}"#));
}

#[test]
fn inputs_build_a_new_map_and_a_header_reaches_only_the_worker() {
    let extensions = r#"<z:ioMapping><z:input source="=1" target="a.b.c"/><z:input source="=a.b.c + 1" target="a.d"/>
        </z:ioMapping><z:taskHeaders><z:header key="mode" value="fast"/></z:taskHeaders>"#;
    let engine = engine_with(&around("", &extended("serviceTask", r#"id="n""#, extensions)));
    engine.start(Start::new("p").set("a", json(r#"{"z":0}"#))).unwrap();
    let job = take(&engine, "n");
    assert_eq!(Value::from(job.values), json(r#"{"a":{"b":{"c":1},"d":2},"mode":"fast"}"#));
    let ended = engine.finish_job(FinishJob::new(job.lease).set("mode", "slow")).unwrap();
    assert_eq!(Value::from(ended.variables), json(r#"{"a":{"z":0},"mode":"slow"}"#));
}

#[test]
fn only_camunda_8_keeps_results_to_the_output_mapping() {
    let camunda7 = r#"<c:inputOutput><c:outputParameter name="y">${x}</c:outputParameter></c:inputOutput>"#;
    let camunda8 = r#"<z:ioMapping><z:output source="=x" target="y"/></z:ioMapping>"#;
    for (mapping, left) in [(camunda7, r#"{"x":1,"y":1}"#), (camunda8, r#"{"y":1}"#)] {
        let engine = engine_with(&around("", &extended("serviceTask", r#"id="n""#, mapping)));
        engine.start(Start::new("p")).unwrap();
        let ended = engine.finish_job(FinishJob::new(take(&engine, "n").lease).set("x", 1)).unwrap();
        assert_eq!(Value::from(ended.variables), json(left));

        let engine = engine_with(&around("", &extended("userTask", r#"id="n""#, mapping)));
        engine.start(Start::new("p")).unwrap();
        let ended = engine.complete(Complete::new(engine.tasks(TaskQuery::new()).unwrap()[0].id).set("x", 1)).unwrap();
        assert_eq!(Value::from(ended.variables), json(left));
    }
}

#[test]
fn a_condition_stops_where_its_engine_would() {
    let cases = [
        ("${gone > 1}", "g"),
        ("${empty gone}", "g"),
        ("${nothing}", "g"),
        ("${nothing == null}", "yes"),
        ("${nothing > 1}", "no"),
        ("${execution.getVariable('gone') == null}", "yes"),
        ("${execution.hasVariable('nothing') and not execution.hasVariable('gone')}", "yes"),
        ("${execution.processBusinessKey == 'K'}", "yes"),
        ("=gone", "g"),
        ("=gone = null", "yes"),
        ("=gone = 1", "no"),
    ];
    for (text, stop) in cases {
        let nodes = r#"<exclusiveGateway id="g" default="g_no"/><userTask id="yes"/><userTask id="no"/>"#;
        let engine = engine_with(&file("", &format!("{nodes}{}{}", condition("g", "yes", text), flows("g no"))));
        let instance = engine.start(Start::new("p").key("K").set("nothing", Value::Null)).unwrap();
        assert_eq!(waiting(&engine, &instance), [stop], "{text}");
    }
}

#[test]
fn a_completion_condition_sees_the_item_that_has_finished() {
    let task = r#"<serviceTask id="n"><multiInstanceLoopCharacteristics isSequential="true"><extensionElements>
        <z:loopCharacteristics inputCollection="=[4, 5, 6]" inputElement="item" outputCollection="all" outputElement="=result.n"/>
        </extensionElements><completionCondition>=result.n = item + loopCounter</completionCondition>
        </multiInstanceLoopCharacteristics></serviceTask>"#;
    let engine = engine_with(&around("", task));
    engine.start(Start::new("p")).unwrap();
    let answer =
        |result| engine.finish_job(FinishJob::new(take(&engine, "n").lease).set("result", json(result))).unwrap();
    assert_eq!(answer(r#"{"n":0}"#).status, Status::Running);
    assert_eq!(Value::from(answer(r#"{"n":7}"#).variables), json(r#"{"all":[0,7,null]}"#));
}

#[test]
fn events_have_mappings() {
    let maps = |name: &str| format!(r#"<z:ioMapping><z:output source="=n + 1" target="{name}"/></z:ioMapping>"#);
    let with = |event: String, definition: &str| {
        event.replace("</extensionElements>", &format!("</extensionElements>{definition}"))
    };
    let timer = "<timerEventDefinition><timeDuration>PT0S</timeDuration></timerEventDefinition>";
    let nodes = [
        extended("startEvent", r#"id="s""#, &maps("n")),
        with(extended("intermediateCatchEvent", r#"id="t""#, &maps("n")), timer),
        with(extended("intermediateThrowEvent", r#"id="u""#, &maps("n")), r#"<signalEventDefinition signalRef="go"/>"#),
        extended("endEvent", r#"id="e""#, &maps("last")),
        flows("s t u e"),
    ];
    let engine = engine_with(&file("", &nodes.concat()));
    let id = engine.start(Start::new("p").set("n", 0)).unwrap().id;
    engine.tick().unwrap();
    assert_eq!(Value::from(engine.instance(id).unwrap().variables), json(r#"{"n":3,"last":4}"#));
}

#[test]
fn a_message_finds_an_instance_by_its_business_key_or_by_its_name_alone() {
    let messages = r#"<message id="o" name="ordered"/><message id="m" name="paid"/>
        <process id="q"><receiveTask id="r" messageRef="m"/></process>"#;
    let call = extended(
        "callActivity",
        r#"id="n" calledElement="q""#,
        r##"<c:in businessKey="#{execution.processBusinessKey}"/>"##,
    );
    let start = r#"<startEvent id="s"><messageEventDefinition messageRef="o"/></startEvent>"#;
    let engine = engine_with(&file(
        messages,
        &format!(r#"{start}{call}<userTask id="ship" c:assignee="${{execution.businessKey}}"/>{}"#, flows("s n ship")),
    ));
    for key in ["one", "two"] {
        engine.message(Message::new("ordered").key(key)).unwrap();
    }
    let shipping =
        || engine.tasks(TaskQuery::new()).unwrap().into_iter().filter_map(|it| it.assignee).collect::<Vec<_>>();
    engine.message(Message::new("paid").key("two")).unwrap();
    assert_eq!(shipping(), ["two"]);
    engine.message(Message::new("paid")).unwrap();
    assert_eq!(shipping(), ["two", "one"]);
}

#[test]
fn a_process_without_a_dialect_keeps_its_own_rules() {
    let yaml = import_str(&std::fs::read_to_string(crate::case("worker-with-one-input.bpmn")).unwrap())
        .unwrap()
        .files
        .remove(0)
        .yaml;
    let engine = engine_with(&yaml.replace("dialect: camunda8\n", ""));
    engine.start(Start::new("p").set("total", 5).set("orderId", "A")).unwrap();
    assert_eq!(Value::from(take(&engine, "pay").values), json(r#"{"amount":5}"#));
}

#[test]
fn the_keys_of_a_dialect_survive_export_and_need_it() {
    let yaml = "process: p\nstrict: false\ndialect: flowable\nnodes:
  s: { type: start, output: { x: '1' }, next: t }
  t: { type: user_task, assign: { users: '[\"anna\"]' }, next: c }
  c: { type: call, process: p, pass: { y: x }, pass_all: out }";
    let again = import_str(&export_str([yaml]).unwrap().xml).unwrap().files.remove(0).yaml;
    for key in ["dialect: flowable", "output:", "assign:", "pass:", "pass_all: out"] {
        assert!(again.contains(key), "{key}: {again}");
    }
    let refusal = Engine::in_memory().load_str(&yaml.replace("dialect: flowable\n", "")).unwrap_err();
    assert_eq!(refusal.diagnostics().iter().filter(|it| it.code == "misplaced_key").count(), 4);
}

#[test]
fn items_and_their_completion_condition_read_the_counts() {
    for (is_sequential, seen) in [(false, "[[4,4,0],[4,4,0],null,null]"), (true, "[[4,1,0],[4,1,1],null,null]")] {
        let counts = "=[numberOfInstances, numberOfActiveInstances, numberOfCompletedInstances]";
        let task = format!(
            r#"<serviceTask id="n"><extensionElements><z:ioMapping><z:input source="{counts}" target="counts"/></z:ioMapping></extensionElements>
            <multiInstanceLoopCharacteristics isSequential="{is_sequential}"><extensionElements>
            <z:loopCharacteristics inputCollection="=[1, 2, 3, 4]" outputCollection="all" outputElement="=counts"/></extensionElements>
            <completionCondition>=numberOfCompletedInstances = 2</completionCondition></multiInstanceLoopCharacteristics></serviceTask>"#
        );
        let engine = engine_with(&around("", &task));
        engine.start(Start::new("p")).unwrap();
        engine.finish_job(FinishJob::new(take(&engine, "n").lease)).unwrap();
        let ended = engine.finish_job(FinishJob::new(take(&engine, "n").lease)).unwrap();
        assert_eq!(ended.variables["all"], json(seen));
    }
}

#[test]
fn a_scripts_result_stays_local_beside_an_output_mapping() {
    let script = r#"<z:script expression="=x + 1" resultVariable="x"/><z:ioMapping><z:output source="=x" target="y"/></z:ioMapping>"#;
    let engine = engine_with(&around("", &extended("scriptTask", r#"id="n""#, script)));
    assert_eq!(Value::from(engine.start(Start::new("p").set("x", 1)).unwrap().variables), json(r#"{"x":1,"y":2}"#));
}

#[test]
fn migrating_keeps_both_ways_to_reach_a_receiver() {
    let model =
        around(r#"<message id="m" name="paid"/>"#, r#"<receiveTask id="n" messageRef="m" c:asyncBefore="true"/>"#);
    let engine = engine_with(&model);
    let ids = ["one", "two"].map(|key| engine.start(Start::new("p").key(key)).unwrap().id);
    engine.load_str(&model.replace(r#"id="e""#, r#"id="e" name="Paid""#)).unwrap();
    assert_eq!(engine.migrate(Migrate::new("p")).unwrap().migrated.len(), 2);
    engine.message(Message::new("paid").key("two")).unwrap();
    assert_eq!(ids.map(|id| engine.instance(id).unwrap().status), [Status::Running, Status::Completed]);
    engine.message(Message::new("paid")).unwrap();
    assert_eq!(engine.instance(ids[0]).unwrap().status, Status::Completed);
}
