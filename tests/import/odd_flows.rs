//! No sequence flow vanishes on its way through import and export, whatever it joins and wherever it is written.

use std::collections::BTreeSet;

use tokenway::*;

use crate::{file, flows};

const NODES: [&str; 15] = [
    "start", "second", "task", "late", "loose", "race", "link", "linked", "end", "sub", "in_start", "in_task",
    "handler", "alarm", "abroad",
];

/// `extra` goes into the process, the subprocess and the other pool.
fn model([top, inner, other]: [&str; 3]) -> String {
    let timer = "<timerEventDefinition><timeDuration>PT1H</timeDuration></timerEventDefinition>";
    let process = format!(
        r#"<startEvent id="start"/><startEvent id="second"/><userTask id="task"/><endEvent id="end"/>
        <boundaryEvent id="late" attachedToRef="task">{timer}</boundaryEvent><boundaryEvent id="loose">{timer}</boundaryEvent>
        <eventBasedGateway id="race"/>
        <intermediateThrowEvent id="link"><linkEventDefinition name="a"/></intermediateThrowEvent>
        <intermediateCatchEvent id="linked"><linkEventDefinition name="a"/></intermediateCatchEvent>
        <subProcess id="sub"><startEvent id="in_start"/><task id="in_task"/>{}{inner}</subProcess>
        <subProcess id="handler" triggeredByEvent="true"><startEvent id="alarm">{timer}</startEvent></subProcess>
        {}{}{top}"#,
        flows("in_start in_task"),
        flows("start task sub end"),
        flows("second task"),
    );
    file(&format!(r#"<process id="q"><task id="abroad"/>{other}</process>"#), &process)
}

fn flows_of(xml: &str) -> BTreeSet<[String; 2]> {
    let document = roxmltree::Document::parse(xml).unwrap();
    let flows = document.descendants().filter(|it| it.tag_name().name() == "sequenceFlow");
    flows.map(|flow| ["sourceRef", "targetRef"].map(|end| flow.attribute(end).unwrap().to_owned())).collect()
}

fn round_trip(xml: &str) -> String {
    export_str(import_str(xml).unwrap().files.iter().map(|file| &file.yaml))
        .unwrap_or_else(|error| panic!("{error}\n{xml}"))
        .xml
}

#[test]
fn a_flow_between_any_two_nodes_is_exported_again() {
    for (number, [from, to]) in NODES.iter().flat_map(|from| NODES.map(|to| [*from, to])).enumerate() {
        let flow = format!(r#"<sequenceFlow id="odd" sourceRef="{from}" targetRef="{to}"/>"#);
        let mut extra = [""; 3];
        extra[(number + number / NODES.len()) % 3] = &flow;
        let xml = model(extra);
        let once = round_trip(&xml);
        for exported in [&once, &round_trip(&once)] {
            let lost = &flows_of(&xml) - &flows_of(exported);
            assert!(lost.is_empty(), "{flow} loses {lost:?}");
        }
    }
}

#[test]
fn a_stray_flow_keeps_its_process_from_running_until_it_is_dealt_with() {
    let nodes = r#"<startEvent id="s"/><subProcess id="n"><task id="t"/></subProcess><endEvent id="e"/>"#;
    let yaml =
        import_str(&file("", &format!("{nodes}{}{}", flows("s n e"), flows("t e")))).unwrap().files.remove(0).yaml;
    assert!(Engine::in_memory().load_str(&yaml).unwrap_err().message().contains("its flow to `e`"));
    let unmarked = yaml.replace("placeholder:", "description:");
    assert_eq!(
        Engine::in_memory().load_str(&unmarked).unwrap_err().diagnostics().last().unwrap().code,
        "misplaced_key"
    );
}

#[test]
fn a_nameless_lane_is_drawn_if_it_has_neighbours() {
    let lanes = |second: &str| {
        let set = format!("<laneSet><lane><flowNodeRef>s</flowNodeRef></lane>{second}</laneSet>");
        let engine = crate::engine_with(&crate::around("", &format!(r#"{set}<task id="n"/>"#)));
        engine.draw_process("p").unwrap()[0].svg.matches("rotate(-90)").count()
    };
    assert_eq!(lanes(""), 0);
    assert_eq!(lanes("<lane><flowNodeRef>n</flowNodeRef></lane>"), 2);
    assert_eq!(lanes(r#"<lane name="Manager"><flowNodeRef>n</flowNodeRef></lane>"#), 2);
}
