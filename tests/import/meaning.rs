//! Models that must run here as they do where they were made.

use tokenway::*;

use crate::{around, engine_with, extended, file, flows, waiting};

fn refusal(xml: &str) -> String {
    Engine::in_memory().load_str(xml).unwrap_err().message().to_owned()
}

#[test]
fn a_mapping_sees_those_before_it() {
    let mappings = r#"<z:ioMapping><z:input source="=n + 1" target="n"/><z:input source="=n * 2" target="x"/>
        <z:input source="=x + n" target="y"/></z:ioMapping>"#;
    let engine = engine_with(&around("", &extended("serviceTask", r#"id="n""#, mappings)));
    engine.start(Start::new("p").set("n", 1).set("x", 100)).unwrap();
    let values = engine.take_jobs(TakeJobs::new("n")).unwrap().remove(0).values;
    assert_eq!(["n", "x", "y"].map(|name| values[name].clone()), [2, 4, 6].map(Value::from));
}

#[test]
fn a_calls_parameters_and_passed_variables_see_each_other() {
    let child = r#"<process id="q"><scriptTask id="k"><script>answer = amount + 1</script></scriptTask></process>"#;
    let mappings = r#"<c:in source="gross" target="amount"/><c:out source="answer" target="got"/><c:inputOutput>
        <c:inputParameter name="gross">${net * 2}</c:inputParameter>
        <c:outputParameter name="total">${got + 1}</c:outputParameter></c:inputOutput>"#;
    let call = extended(
        "callActivity",
        r#"id="n" calledElement="q" f:inheritVariables="false" f:calledElementType="key""#,
        mappings,
    );
    let ended = engine_with(&around(child, &call)).start(Start::new("p").set("net", 20)).unwrap();
    assert_eq!(ended.variables["total"], 42.into());
}

#[test]
fn one_tasks_candidate_group_does_not_keep_the_assignee_from_another() {
    let tasks = [
        r#"<userTask id="a" c:assignee="${owner}"/>"#,
        r#"<userTask id="b" c:assignee="${owner}" c:candidateGroups="sales"/>"#,
    ];
    for nodes in [tasks.concat(), [tasks[1], tasks[0]].concat()] {
        let engine = engine_with(&file("", &nodes));
        engine.start(Start::new("p").set("owner", "zoe")).unwrap();
        assert_eq!(engine.as_user("zoe").tasks(TaskQuery::new()).unwrap().len(), 2);
    }
}

#[test]
fn the_initiator_gets_their_task_and_the_start_keeps_its_group() {
    let nodes =
        format!(r#"<userTask id="n" f:assignee="$INITIATOR"/><startEvent id="s" f:initiator="by"/>{}"#, flows("s n"));
    let engine = engine_with(&file("", &nodes).replace(r#"id="p""#, r#"id="p" f:candidateStarterGroups="sales""#));
    assert_eq!(engine.as_user("zoe").start(Start::new("p")).unwrap_err().code(), ErrorCode::Forbidden);
    engine.as_user("anna").start(Start::new("p")).unwrap();
    assert_eq!(engine.tasks(TaskQuery::new()).unwrap()[0].assignee.as_deref(), Some("anna"));
}

#[test]
fn zeebe_items_count_from_one_and_answer_for_themselves() {
    let task = r#"<serviceTask id="n"><extensionElements><z:ioMapping><z:input source="=loopCounter * 10" target="tens"/></z:ioMapping></extensionElements>
        <multiInstanceLoopCharacteristics><extensionElements><z:loopCharacteristics inputCollection="=[7, 8]" outputCollection="all" outputElement="=result"/>
        </extensionElements></multiInstanceLoopCharacteristics></serviceTask>"#;
    let engine = engine_with(&around("", task));
    engine.start(Start::new("p")).unwrap();
    let jobs = engine.take_jobs(TakeJobs::new("n").max(2)).unwrap();
    assert_eq!([&jobs[0].values["tens"], &jobs[1].values["tens"]], [&10.into(), &20.into()]);
    engine.finish_job(FinishJob::new(jobs[0].lease).set("result", 5)).unwrap();
    let ended = engine.finish_job(FinishJob::new(jobs[1].lease)).unwrap();
    assert_eq!(ended.variables["all"], [5.into(), Value::Null].into());
}

#[test]
fn an_item_is_collected_after_its_output_mapping() {
    let child = r#"<process id="q"><scriptTask id="k"><script>twice = item * 2</script></scriptTask></process>"#;
    let call = r#"<callActivity id="n"><extensionElements><z:calledElement processId="q"/>
        <z:ioMapping><z:input source="=item" target="item"/><z:output source="=twice" target="result"/></z:ioMapping></extensionElements>
        <multiInstanceLoopCharacteristics><extensionElements><z:loopCharacteristics inputCollection="=[5, 6]" inputElement="item" outputCollection="all" outputElement="=result"/>
        </extensionElements></multiInstanceLoopCharacteristics></callActivity>"#;
    assert_eq!(engine_with(&around(child, call)).start(Start::new("p")).unwrap().variables["all"], [10, 12].into());
}

#[test]
fn one_persons_vote_is_not_the_next_ones_default() {
    let nodes = r#"<extensionElements><z:userTaskForm id="F">{"components": [{"type": "checkbox", "key": "agreed"}]}</z:userTaskForm></extensionElements>
        <userTask id="n"><extensionElements><z:formDefinition formKey="camunda-forms:bpmn:F"/></extensionElements>
        <multiInstanceLoopCharacteristics isSequential="true"><extensionElements><z:loopCharacteristics inputCollection="=[1, 2]" outputCollection="all" outputElement="=agreed"/>
        </extensionElements></multiInstanceLoopCharacteristics></userTask>"#;
    let engine = engine_with(&around("", nodes));
    engine.start(Start::new("p")).unwrap();
    let next = || Complete::new(engine.tasks(TaskQuery::new()).unwrap()[0].id);
    engine.complete(next().set("agreed", true)).unwrap();
    assert_eq!(engine.complete(next()).unwrap().variables["all"], [true, false].into());
}

#[test]
fn errors_without_codes_are_told_apart_by_their_names() {
    let errors = r#"<error id="e1" name="Out of stock"/><error id="e2" name="Payment failed"/>"#;
    let nodes = r#"<subProcess id="n"><endEvent id="fail"><errorEventDefinition errorRef="e2"/></endEvent></subProcess>
        <boundaryEvent id="b1" attachedToRef="n"><errorEventDefinition errorRef="e1"/></boundaryEvent><userTask id="order"/>
        <boundaryEvent id="b2" attachedToRef="n"><errorEventDefinition errorRef="e2"/></boundaryEvent><userTask id="remind"/>"#;
    let engine = engine_with(&around(errors, &format!("{nodes}{}{}", flows("b1 order"), flows("b2 remind"))));
    assert_eq!(waiting(&engine, &engine.start(Start::new("p")).unwrap()), ["remind"]);
}

#[test]
fn the_ends_of_a_message_flow_agree_on_its_message() {
    let pool = |id: &str, reference: &str| {
        let start = format!(r#"<startEvent id="{id}s"><messageEventDefinition {reference}/></startEvent>"#);
        format!(r#"<process id="{id}">{start}<userTask id="{id}t"/>{}</process>"#, flows(&format!("{id}s {id}t")))
    };
    let model = |sent: &str, awaited: &str, second_arrow: &str| {
        let arrows = format!(r#"<messageFlow id="f" sourceRef="n" targetRef="qs"/>{second_arrow}"#);
        let pools = pool("q", awaited) + &pool("r", "");
        let shared = format!(r#"<message id="m" name="order"/><collaboration id="c">{arrows}</collaboration>{pools}"#);
        around(&shared, &format!(r#"<sendTask id="n" {sent}/>"#))
    };
    for (sent, awaited) in [("", ""), (r#"messageRef="m""#, ""), ("", r#"messageRef="m""#)] {
        let engine = engine_with(&model(sent, awaited, ""));
        engine.start(Start::new("p")).unwrap();
        assert_eq!(engine.tasks(TaskQuery::new()).unwrap()[0].node, "qt");
    }
    assert!(refusal(&model("", "", r#"<messageFlow id="g" sourceRef="n" targetRef="rs"/>"#)).contains("several pools"));
}

#[test]
fn a_decision_that_could_go_wrong_is_refused() {
    let decision = |condition: &str| {
        let nodes = format!(
            r#"<task id="a" default="a_no"/><task id="yes"/><task id="no"/>{}
            <sequenceFlow id="f" sourceRef="a" targetRef="yes"><conditionExpression>{condition}</conditionExpression></sequenceFlow>"#,
            flows("a no")
        );
        file("", &nodes)
    };
    assert!(refusal(&decision("")).contains("the condition is missing"));
    let halves = decision("total / 2 > 2");
    engine_with(&halves);
    assert!(
        refusal(&halves.replace("<definitions", r#"<definitions expressionLanguage="http://groovy.codehaus.org/""#))
            .contains("groovy")
    );
}

#[test]
fn a_service_task_that_only_calculates_is_a_script_and_a_feel_duration_is_a_timer() {
    let nodes = r#"<serviceTask id="a" c:expression="${price * 3}" c:resultVariable="total"/>
        <intermediateCatchEvent id="t"><timerEventDefinition><timeDuration>=duration("PT5M")</timeDuration></timerEventDefinition></intermediateCatchEvent>"#;
    let engine = engine_with(&file("", &format!("{nodes}{}", flows("a t"))));
    let instance = engine.start(Start::new("p").set("price", 2)).unwrap();
    assert_eq!(instance.variables["total"], 6.into());
    assert_eq!(engine.tick().unwrap().next_due.unwrap().duration_since(instance.started_at).as_secs(), 300);
}

#[test]
fn a_zeebe_form_in_the_file_keeps_its_fields_and_constraints() {
    let form = r#"<extensionElements><z:userTaskForm id="F">{"components": [
        {"type": "text", "text": "Please check"},
        {"type": "checkbox", "key": "agreed", "validate": {"required": true}},
        {"type": "checkbox", "key": "urgent"},
        {"type": "textfield", "key": "why", "conditional": {"hide": "=not(urgent)"}, "validate": {"required": true, "pattern": "[0-9]"}},
        {"type": "group", "components": [{"type": "number", "key": "count", "defaultValue": 3, "validate": {"max": 5}}]},
        {"type": "checklist", "key": "sizes", "values": [{"value": "s", "label": "Small"}, {"value": "l", "label": "Large"}]}
    ]}</z:userTaskForm></extensionElements>"#;
    let task = extended("userTask", r#"id="n""#, r#"<z:formDefinition formKey="camunda-forms:bpmn:F"/>"#);
    let engine = engine_with(&around("", &format!("{form}{task}")));
    engine.start(Start::new("p")).unwrap();
    let complete = Complete::new(engine.tasks(TaskQuery::new()).unwrap()[0].id);
    let wrong = complete
        .clone()
        .set("agreed", false)
        .set("urgent", true)
        .set("why", "none")
        .set("count", 6)
        .set("sizes", ["xl"]);
    let refused: Vec<_> = engine.complete(wrong).unwrap_err().fields().iter().map(|it| it.field.clone()).collect();
    assert_eq!(refused, ["agreed", "why", "count", "sizes"]);
    let variables = engine.complete(complete.set("agreed", true).set("sizes", ["l"])).unwrap().variables;
    assert_eq!(["urgent", "count", "sizes"].map(|name| variables[name].to_string()), ["false", "3", "l"]);
    assert!(!variables.contains_key("why"));
    assert!(refusal(&around("", &format!("{}{task}", form.replace("checklist", "filepicker")))).contains("filepicker"));
}

#[test]
fn a_condition_that_is_added_to_an_export_gets_the_functions_that_it_needs() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("p.yaml");
    let nodes = "{ s: { type: start, next: g }, g: { type: exclusive_gateway, next: [{ to: t, when: x > 9 }, e] }, t: { type: user_task, next: e }, e: { type: end } }";
    std::fs::write(&path, format!("process: p\nvariables: {{ x: 5 }}\nnodes: {nodes}")).unwrap();
    let exported = export([&path]).unwrap().xml;
    let condition = regex::Regex::new(r#" language="[^"]*">x &gt; 9"#).unwrap();
    let engine = engine_with(&condition.replace(&exported, regex::NoExpand(">${x / 2 > 2}")));
    assert_eq!(waiting(&engine, &engine.start(Start::new("p")).unwrap()), ["t"]);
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
