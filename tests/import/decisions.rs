//! Decision tasks with each engine's shape of result, and FEEL that needs the evaluator.

use tokenway::*;

use crate::{around, engine_with, extended, json};

/// Gives the variables that the task has left, or `None` for an incident.
fn run(element: &str, attributes: &str, extensions: &str) -> Option<Value> {
    let engine = engine_with(&around("", &extended(element, &format!(r#"id="n" {attributes}"#), extensions)));
    engine.load(tokenway_tests::repository("tests/cases/decisions/shipping.dmn")).unwrap();
    engine.load_str("{decision: double, inputs: [weight], expression: weight * 2}").unwrap();
    let mut ended = engine.start(Start::new("p").set("weight", 2).set("country", "DE")).unwrap();
    ended.variables.retain(|name, _| name != "weight" && name != "country");
    (ended.status == Status::Completed).then(|| ended.variables.into())
}

#[test]
fn camunda_7_maps_the_result() {
    for (decision, shape, expected) in [
        ("double", "singleEntry", Some("4")),
        ("parcel", "singleResult", Some(r#"{"size": "small", "fee": 4}"#)),
        ("carrier", "collectEntries", Some(r#"["Post", "Bike"]"#)),
        ("carrier", "resultList", Some(r#"[{"name": "Post"}, {"name": "Bike"}]"#)),
        ("parcel", "singleEntry", None),
        ("carrier", "singleResult", None),
    ] {
        let attributes = format!(r#"c:decisionRef="{decision}" c:resultVariable="r" c:mapDecisionResult="{shape}""#);
        let expected = expected.map(|result| json(&format!(r#"{{"r": {result}}}"#)));
        assert_eq!(run("businessRuleTask", &attributes, ""), expected, "{attributes}");
    }
}

#[test]
fn camunda_8_keeps_dmns_shape_and_lets_mappings_read_it() {
    let called = r#"<z:calledDecision decisionId="parcel" resultVariable="r"/>"#;
    assert_eq!(run("businessRuleTask", "", called), Some(json(r#"{"r": {"size": "small", "fee": 4}}"#)));
    let mapped = r#"<z:ioMapping><z:input source="=weight * 10" target="weight"/>
        <z:output source="=r.fee + today().year - today().year" target="fee"/></z:ioMapping>"#;
    assert_eq!(run("businessRuleTask", "", &format!("{called}{mapped}")), Some(json(r#"{"fee": 30}"#)));
}

#[test]
fn flowable_sets_a_variable_for_each_output_or_one_for_all_hits() {
    for (decision, expected) in [
        ("parcel", r#"{"size": "small", "fee": 4}"#),
        ("carrier", r#"{"carrier": [{"name": "Post"}, {"name": "Bike"}]}"#),
    ] {
        let field = format!(r#"<f:field name="decisionTableReferenceKey"><f:string>{decision}</f:string></f:field>"#);
        assert_eq!(run("serviceTask", r#"f:type="dmn""#, &field), Some(json(expected)));
    }
}
