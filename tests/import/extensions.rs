//! Java code, candidates, timers and forms that are kept outside the model.

use std::fs;

use tokenway::*;

use crate::{around, case, engine_with, extended, file, json};

#[test]
fn what_is_not_known_to_be_harmless_is_a_placeholder_and_no_other_error() {
    let files =
        ["must-refuse-groovy-file", "must-refuse-post-script", "start-role-and-placeholder", "enum-without-values"];
    let mut models: Vec<String> = files.map(|name| fs::read_to_string(case(&format!("{name}.bpmn"))).unwrap()).into();
    let nodes = [
        r#"<task id="n" xmlns:x="urn:other" x:skip="true"/>"#.to_owned(),
        extended("callActivity", r#"id="n" calledElement="p""#, r#"<f:in source="a" target="b" transient="true"/>"#),
        r#"<scriptTask id="n"><script c:resource="a.groovy">x = 1</script></scriptTask>"#.to_owned(),
        r#"<serviceTask id="n" c:expression="${bean.property}"/>"#.to_owned(),
        r#"<userTask id="n" c:dueDate="soon"/>"#.to_owned(),
    ];
    models.extend(nodes.iter().map(|node| around("", node)));
    for model in models {
        let refusal = Engine::in_memory().load_str(&model).expect_err(&model);
        let mut errors = refusal.diagnostics().iter().filter(|found| found.severity == Severity::Error);
        assert!(errors.all(|error| error.code == "placeholder"), "{refusal}");
    }
}

#[test]
fn a_pool_that_is_only_drawn_neither_comes_first_nor_blocks_the_others() {
    let model = fs::read_to_string(case("pool-not-executable.bpmn")).unwrap();
    let sandbox = tokenway_tests::Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test")).with("m.bpmn", &model);
    assert_eq!(sandbox.run(&["--json", "start", "m.bpmn"]).exits(0).json()["process"], "shop");

    let loaded = Engine::in_memory().load_str(&model.replace("<task ", "<complexGateway ")).unwrap();
    assert_eq!(loaded.processes.iter().map(|it| &*it.process).collect::<Vec<_>>(), ["shop"]);
    assert!(loaded.warnings.iter().any(|it| it.message.contains("this pool")));
}

#[test]
fn java_code_becomes_a_job_and_is_listed() {
    let fields = r#"<c:field name="greeting" stringValue="Hi"/><c:field name="to"><c:expression>${name}!</c:expression></c:field>"#;
    let nodes = [
        &extended("serviceTask", r#"id="a" c:class="com.example.Greet""#, fields),
        r#"<sendTask id="b" c:delegateExpression="${mailer}"/>"#,
        r#"<serviceTask id="c" c:expression="${bank.pay(execution, name, 'a, b')}" c:resultVariable="receipt"/>"#,
        r#"<endEvent id="d"><messageEventDefinition c:class="com.example.Tell"/></endEvent>"#,
        r#"<serviceTask id="e" c:expression="${execution.setVariable('size', name.length())}"/>"#,
    ];
    let engine = Engine::in_memory();
    let warnings = engine.load_str(&file("", &nodes.concat())).unwrap().warnings;
    let listed = &warnings.iter().find(|it| it.code == "needs_worker").unwrap().message;
    assert!(listed.ends_with("`bank.pay`, `com.example.Greet`, `com.example.Tell`, `mailer`"), "{listed}");

    engine.start(Start::new("p").set("name", "Ann")).unwrap();
    let values = |job| Value::from(engine.take_jobs(TakeJobs::new(job)).unwrap().remove(0).values);
    assert_eq!(values("com.example.Greet"), json(r#"{"name":"Ann","size":3,"greeting":"Hi","to":"Ann!"}"#));
    assert_eq!(
        values("bank.pay"),
        json(r#"{"name":"Ann","size":3,"arguments":["Ann","a, b"],"result_variable":"receipt"}"#)
    );
    assert_eq!([values("mailer"), values("com.example.Tell")], [(); 2].map(|()| json(r#"{"name":"Ann","size":3}"#)));
}

#[test]
fn any_candidate_may_claim_a_task_and_nobody_else() {
    let task = r#"<userTask id="n" c:candidateUsers="vera, ${helpers}" c:candidateGroups="legal, ${team}"/>"#;
    for kind in tokenway_tests::stores::Kind::durable() {
        let store = tokenway_tests::stores::Store::new(kind);
        let engine = store.open(Engine::builder().directory(Roster::new().group("sales", ["anna"]))).unwrap();
        engine.load_str(&around("", task)).unwrap();
        engine.start(Start::new("p").set("helpers", ["gleb"]).set("team", "sales")).unwrap();
        let offered =
            || ["anna", "vera", "gleb", "zoe"].map(|user| engine.as_user(user).tasks(TaskQuery::new()).unwrap().len());
        let id = engine.tasks(TaskQuery::new()).unwrap()[0].id;
        assert_eq!(engine.task(id).unwrap().candidate_users, ["gleb", "vera"]);
        assert_eq!(offered(), [1, 1, 1, 0]);
        assert_eq!(engine.as_user("zoe").complete(Complete::new(id)).unwrap_err().code(), ErrorCode::Forbidden);
        engine.as_user("vera").claim(id).unwrap();
        assert_eq!(offered(), [0, 1, 0, 0]);
        engine.as_user("vera").release(id).unwrap();
        assert_eq!(offered(), [1, 1, 1, 0]);
        assert_eq!(engine.as_user("anna").complete(Complete::new(id)).unwrap().status, Status::Completed);
    }
}

#[test]
fn cycles_keep_their_times() {
    let model = |engine: &str, cycle: &str| {
        let timer = format!("<timerEventDefinition><timeCycle>{cycle}</timeCycle></timerEventDefinition>");
        around("", &format!(r#"<intermediateCatchEvent id="n" {engine}:priority="1">{timer}</intermediateCatchEvent>"#))
    };
    // It is a Monday.
    let cases = [
        ("c", "0 30 8 ? * 3", "2026-01-06T08:30:00Z"),
        ("z", "0 30 8 * * 3", "2026-01-07T08:30:00Z"),
        ("f", "0 0 9 ? * 6L", "2026-01-30T09:00:00Z"),
        ("c", "0 5/20 * 1/1 * ? *", "2026-01-05T09:05:00Z"),
        ("z", "0 0 8 * * MON-FRI", "2026-01-06T08:00:00Z"),
        ("c", "0/5 0/1 * 1/1 * ?", "2026-01-05T09:00:05Z"),
        ("z", "R2/2026-02-01T10:00:00+01:00[Europe/Berlin]/P1D", "2026-02-01T09:00:00Z"),
        ("c", "R/PT${hours}H", "2026-01-05T11:00:00Z"),
        ("c", "R${hours}/2026-02-01T10:00:00Z/P1D", "2026-02-01T10:00:00Z"),
    ];
    for (prefix, cycle, first) in cases {
        let engine = Engine::builder().clock(|| "2026-01-05T09:00:00Z".parse().unwrap()).in_memory();
        engine.load_str(&model(prefix, cycle)).unwrap();
        engine.start(Start::new("p").set("hours", 2)).unwrap();
        assert_eq!(engine.tick().unwrap().next_due, first.parse().ok(), "{cycle}");
    }
}

#[test]
fn a_form_beside_the_model_becomes_its_form() {
    let folder = tempfile::tempdir().unwrap();
    let form = r#"{"id": "review", "components": [{"type": "number", "key": "score", "validate": {"required": true, "max": 5}}]}"#;
    fs::write(folder.path().join("a.form"), form).unwrap();
    let path = folder.path().join("model.bpmn");
    let tasks = [
        extended("userTask", r#"id="n""#, r#"<z:formDefinition formId="review"/>"#),
        r#"<userTask id="n" c:formRef="review" c:formRefBinding="latest"/>"#.to_owned(),
        r#"<userTask id="n" c:formKey="camunda-forms:deployment:forms/a.form"/>"#.to_owned(),
    ];
    for task in tasks {
        fs::write(&path, around("", &task)).unwrap();
        assert!(import(&path).unwrap().files[0].yaml.contains("score:"));
        let engine = Engine::in_memory();
        engine.load(&path).unwrap();
        engine.start(Start::new("p")).unwrap();
        let complete = Complete::new(engine.tasks(TaskQuery::new()).unwrap()[0].id);
        assert_eq!(engine.complete(complete.clone().set("score", 6)).unwrap_err().fields()[0].code, "max");
        assert_eq!(engine.complete(complete.set("score", 5)).unwrap().variables["score"].to_string(), "5");
    }
}

#[test]
fn a_start_whose_form_is_elsewhere_takes_any_values_but_not_the_initiator() {
    let engine = engine_with(&file("", r#"<startEvent id="s" f:formKey="request" f:initiator="by"/>"#));
    let id = engine.as_user("anna").start(Start::new("p").set("days", 3).set("by", "boris")).unwrap().id;
    assert_eq!(Value::from(engine.instance(id).unwrap().variables), json(r#"{"days":3,"by":"anna"}"#));
}

#[test]
fn the_program_reads_values_as_json_where_no_form_gives_their_types() {
    let sandbox = tokenway_tests::Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
        .with("m.bpmn", &around("", r#"<userTask id="n" c:formKey="embedded:app:a.html"/>"#));
    sandbox.run(&["start", "m.bpmn"]).exits(0);
    let tasks = sandbox.run(&["--json", "tasks"]).exits(0).json();
    let complete =
        ["--json", "--request-id", "r", "complete", tasks[0]["id"].as_str().unwrap(), "--set", "approved=false"];
    for _ in 0..2 {
        assert_eq!(sandbox.run(&complete).exits(0).json()["variables"]["approved"], false);
    }
}
