//! What must be true of every diagram, whatever the graph and its names.

use rand::Rng;
use rand::seq::IndexedRandom;
use tokenway_draw::{Layout, Overlay, Point, Rect, Shape, layout, levels, svg};
use tokenway_model::{Definition, NodeIx, NodeKind};
use tokenway_tests::graphs::{Family, Graph, Kind, Random, arbitrary, blocks, seeded};

use crate::{Failure, Failures, compile, seeds};

const NAMES: &[&str] = &[
    "Pay",
    "Check the delivery note against the order and the invoice before anything is paid",
    "WWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWWW",
    "Да",
    "Согласовать заявку на закупку у руководителя подразделения и главного бухгалтера",
    "审批",
    "在付款之前请仔细核对送货单订单和发票上的所有项目并通知财务部门负责人",
    "<script>\"a\" & 'b'</script> ]]>",
];

/// Curved and slanted outlines do not fall on whole pixels.
const TOLERANCE: f64 = 2.0;

macro_rules! require {
    ($holds:expr, $rule:literal, $($particulars:tt)+) => {
        if !$holds {
            return Err(($rule.to_owned(), format!($($particulars)+)));
        }
    };
}

fn decorate(graph: &mut Graph, random: &mut Random, lanes: usize, roles: usize) {
    let name = |random: &mut Random| random.random_bool(0.5).then(|| NAMES.choose(random).unwrap().to_string());
    graph.roles = NAMES.iter().rev().take(roles).map(|name| name.to_string()).collect();
    graph.flows.iter_mut().for_each(|flow| flow.name = name(random).filter(|_| random.random()));
    for node in &mut graph.nodes {
        node.name = name(random);
        if !matches!(node.kind, Kind::Boundary { .. }) && random.random_bool(0.3) {
            node.lane = NAMES[..lanes].choose(random).map(|name| name.to_string());
        }
        node.role = (roles > 0 && random.random()).then(|| random.random_range(0..roles));
        if let Kind::Subprocess(inside) = &mut node.kind {
            decorate(inside, random, lanes, roles);
        }
    }
}

/// Touching is not overlapping. A rectangle without width or height is a segment.
fn overlap(a: Rect, b: Rect) -> bool {
    a.x < b.right() && b.x < a.right() && a.y < b.bottom() && b.y < a.bottom()
}

fn contains(outer: Rect, inner: Rect) -> bool {
    outer.x <= inner.x && outer.y <= inner.y && inner.right() <= outer.right() && inner.bottom() <= outer.bottom()
}

fn between(a: Point, b: Point) -> Rect {
    Rect { x: a.x.min(b.x), y: a.y.min(b.y), width: (a.x - b.x).abs(), height: (a.y - b.y).abs() }
}

enum Outline {
    Box,
    Diamond,
    Circle,
}

fn outline(kind: &NodeKind) -> Outline {
    use NodeKind::*;
    match kind {
        Task | UserTask { .. } | ScriptTask(_) | ServiceTask { .. } | Decision(_) | Subprocess(_) | Call(_) => {
            Outline::Box
        }
        ExclusiveGateway | ParallelGateway | InclusiveGateway | EventGateway => Outline::Diamond,
        Start { .. } | End(_) | Terminate | Catch(_) | Throw(_) | Boundary { .. } => Outline::Circle,
    }
}

/// How far a point is inside the outline; negative outside.
fn depth(definition: &Definition, shape: &Shape, point: Point) -> f64 {
    let (bounds, centre) = (shape.bounds, shape.bounds.centre());
    let (across, down) = (f64::from((point.x - centre.x).abs()), f64::from((point.y - centre.y).abs()));
    let (half_width, half_height) = (f64::from(bounds.width) / 2.0, f64::from(bounds.height) / 2.0);
    match outline(&definition[shape.node].kind) {
        Outline::Box => (half_width - across).min(half_height - down),
        Outline::Diamond => half_width - across - down,
        Outline::Circle => half_width - across.hypot(down),
    }
}

fn check_shapes(definition: &Definition, level: Option<NodeIx>, drawn: &Layout) -> Result<(), Failure> {
    let page = Rect { x: 0, y: 0, width: drawn.width, height: drawn.height };
    let mut shown: Vec<NodeIx> = drawn.shapes.iter().map(|shape| shape.node).collect();
    let mut nodes = definition.scope(level).nodes.clone();
    shown.sort();
    nodes.sort();
    require!(shown == nodes, "each node is drawn once", "{shown:?}");
    for (place, lane) in drawn.lanes.iter().enumerate() {
        require!(contains(page, lane.bounds), "lanes are on the page", "{lane:?}");
        let is_clear = drawn.lanes[..place].iter().all(|other| !overlap(lane.bounds, other.bounds));
        require!(is_clear, "lanes do not overlap", "{lane:?}");
    }
    for (place, shape) in drawn.shapes.iter().enumerate() {
        let node = &definition[shape.node];
        require!(contains(page, shape.bounds), "nodes are on the page", "{}", node.id);
        let lane = shape.lane.map(|lane| &drawn.lanes[lane]);
        let is_in_lane = lane.map_or(drawn.lanes.is_empty(), |lane| contains(lane.bounds, shape.bounds));
        require!(is_in_lane, "nodes are within their lanes", "{}", node.id);
        for other in &drawn.shapes[..place] {
            let is_host = matches!(node.kind, NodeKind::Boundary { host, .. } if host == other.node);
            let overlaps = overlap(shape.bounds, other.bounds);
            require!(overlaps == is_host, "only an event and its host overlap", "{shape:?} and {other:?}");
        }
    }
    let of_shapes = drawn.shapes.iter().filter_map(|shape| Some((shape.label.as_ref()?, Some(shape.node))));
    for (label, owner) in of_shapes.chain(drawn.lines.iter().filter_map(|line| Some((line.label.as_ref()?, None)))) {
        require!(contains(page, label.bounds), "labels are on the page", "{label:?}");
        for shape in &drawn.shapes {
            let id = &definition[shape.node].id;
            if owner == Some(shape.node) && matches!(outline(&definition[shape.node].kind), Outline::Box) {
                require!(contains(shape.bounds, label.bounds), "an activity holds its label", "{shape:?}");
            } else if owner.is_some() {
                require!(!overlap(label.bounds, shape.bounds), "a node's label is on no node", "{label:?} on {id}");
            } else {
                require!(!overlap(label.bounds, shape.bounds), "a flow's label is on no node", "{label:?} on {id}");
            }
        }
    }
    Ok(())
}

fn check_lines(definition: &Definition, level: Option<NodeIx>, drawn: &Layout) -> Result<(), Failure> {
    let page = Rect { x: 0, y: 0, width: drawn.width, height: drawn.height };
    let mut shown: Vec<_> = drawn.lines.iter().map(|line| line.flow).collect();
    let nodes = &definition.scope(level).nodes;
    let mut flows: Vec<_> = nodes.iter().flat_map(|&node| definition[node].outgoing.clone()).collect();
    shown.sort();
    flows.sort();
    require!(shown == flows, "each flow is drawn once", "{shown:?}");
    for line in &drawn.lines {
        let (flow, points) = (&definition[line.flow], &line.points);
        require!(points.len() > 1, "lines have two ends", "{}", flow.id);
        for (node, point) in [(flow.from, points[0]), (flow.to, points[points.len() - 1])] {
            let shape = drawn.shapes.iter().find(|shape| shape.node == node).unwrap();
            let is_on_outline = depth(definition, shape, point).abs() <= TOLERANCE;
            require!(is_on_outline, "lines end on outlines", "{}: {point:?} and {:?}", flow.id, shape.bounds);
        }
        for segment in points.windows(2).map(|pair| between(pair[0], pair[1])) {
            require!(segment.width == 0 || segment.height == 0, "lines are orthogonal", "{}: {points:?}", flow.id);
            require!(contains(page, segment), "lines are on the page", "{}: {points:?}", flow.id);
            for shape in drawn.shapes.iter().filter(|shape| overlap(segment, shape.bounds)) {
                let Point { x, y } = shape.bounds.centre();
                let nearest = Point { x: x.clamp(segment.x, segment.right()), y: y.clamp(segment.y, segment.bottom()) };
                let only_touches =
                    [flow.from, flow.to].contains(&shape.node) && depth(definition, shape, nearest) <= TOLERANCE;
                let id = &definition[shape.node].id;
                require!(only_touches, "lines cross no node", "{}: {points:?} and {id} {:?}", flow.id, shape.bounds);
            }
        }
    }
    Ok(())
}

fn check_svg(text: &str, drawn: &Layout) -> Result<(), Failure> {
    let document =
        roxmltree::Document::parse(text).map_err(|error| ("the SVG is XML".to_owned(), error.to_string()))?;
    require!(!document.descendants().any(|node| node.has_tag_name("script")), "markup stays text", "a script");
    let words: String = document.descendants().filter(|node| node.is_text()).filter_map(|node| node.text()).collect();
    let labels = drawn.shapes.iter().map(|shape| &shape.label).chain(drawn.lines.iter().map(|line| &line.label));
    for line in labels.flatten().flat_map(|label| &label.lines) {
        require!(words.contains(line), "labels are in the SVG as text", "{line}");
    }
    Ok(())
}

fn check(graph: &Graph) -> Result<(), Failure> {
    let ((_, definition), (_, again)) = (compile(graph), compile(graph));
    for level in levels(&definition) {
        let drawn = layout(&definition, level);
        check_shapes(&definition, level, &drawn)?;
        check_lines(&definition, level, &drawn)?;
        let text = svg(&definition, level, &Overlay::default());
        require!(text == svg(&again, level, &Overlay::default()), "the bytes are the same each time", "{level:?}");
        check_svg(&text, &drawn)?;
    }
    Ok(())
}

#[test]
fn diagrams_of_random_graphs_are_tidy() {
    let mut failures = Failures::default();
    for seed in seeds(400) {
        let random = &mut seeded(seed);
        let size = random.random_range(2..20);
        let mut graph = match seed % 4 {
            0 => blocks(random, size / 2).0,
            1 => Family::ALL.choose(random).unwrap().generate(random, size * 2),
            _ => arbitrary(random, size),
        };
        (0..random.random_range(0..3)).for_each(|_| graph.mutate(random));
        let (lanes, roles) =
            if random.random() { (random.random_range(0..6), random.random_range(0..4)) } else { (0, 0) };
        decorate(&mut graph, random, lanes, roles);
        let failure = check(&graph).err();
        failures.note(seed, graph, failure, |graph| check(graph).err());
    }
    failures.assert_none();
}

#[test]
fn diagrams_of_large_graphs_are_tidy() {
    for family in Family::ALL {
        let (_, definition) = compile(&family.generate(&mut seeded(0), 600));
        let drawn = layout(&definition, None);
        let checked = check_shapes(&definition, None, &drawn).and(check_lines(&definition, None, &drawn));
        assert_eq!(checked, Ok(()), "{family:?}");
    }
}

#[test]
fn a_parallel_split_and_its_join_share_a_line() {
    // From small to large, so that the first failure is easy to read.
    for count in 1..12 {
        for seed in seeds(30) {
            let random = &mut seeded(seed);
            let (mut graph, pairs) = blocks(random, count);
            if seed % 2 == 1 {
                decorate(&mut graph, random, 0, 0);
            }
            let (source, definition) = compile(&graph);
            let drawn = layout(&definition, None);
            let height = |place: usize| {
                let node = definition.find(&format!("n{place}")).unwrap();
                drawn.shapes.iter().find(|shape| shape.node == node).unwrap().bounds.centre().y
            };
            for (split, join) in pairs {
                assert_eq!(height(split), height(join), "n{split} and n{join} in:\n{}", source.text());
            }
        }
    }
}

#[test]
fn the_three_flows_of_a_choice_leave_by_three_corners_and_cross_nothing() {
    let text = "{ process: p, variables: { x: 0 }, nodes: {
        s: { type: start, next: risk },
        risk: { type: exclusive_gateway, next: [{ to: look, when: x == 1 }, { to: refuse, when: x == 2 }, accept] },
        look: { type: user_task, next: choice },
        choice: { type: exclusive_gateway, next: [{ to: accept, when: x == 3 }, refuse] },
        accept: { type: task, next: accepted }, accepted: { type: end },
        refuse: { type: task, next: refused }, refused: { type: end } } }";
    let source = tokenway_model::Source::new("p.yaml", text);
    let definition = tokenway_model::compile_stored(&source).unwrap();
    let drawn = layout(&definition, None);
    let exits: std::collections::HashSet<Point> = drawn.lines.iter().map(|line| line.points[0]).collect();
    assert_eq!(exits.len(), drawn.lines.len());
    let segments = || drawn.lines.iter().flat_map(|line| line.points.windows(2).map(|pair| between(pair[0], pair[1])));
    assert!(segments().all(|one| segments().all(|other| !overlap(one, other))));
}
