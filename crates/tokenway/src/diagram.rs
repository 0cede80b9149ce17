//! Diagrams of process files.

use std::collections::{BTreeSet, HashMap};
use std::path::Path;

use serde::Serialize;
use tokenway_core::declared_role;
use tokenway_draw::{Layout, Overlay, Shape};
use tokenway_model::{Definition, NodeIx};
use tokenway_script::Name;

use crate::request::{Input, TEXT_NAME};
use crate::sources::Sources;
use crate::view::readable_name;
use crate::{Error, ErrorCode, InstanceId, Limits, Result};

/// Nodes and flows on one level. Layout takes more than linear time, and nobody could read the result.
const LARGEST_LEVEL: usize = 20_000;

/// One level of a process in BPMN notation. Subprocesses are collapsed in it, and have diagrams of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagram {
    /// The process's key.
    pub process: String,
    /// The id of the subprocess whose inside it shows. `None` is the top level.
    pub subprocess: Option<String>,
    /// The instance whose tokens it shows.
    pub instance: Option<InstanceId>,
    /// The name of the process or subprocess.
    pub name: String,
    /// A self-contained SVG document, with no script or style sheet. Each node is a group with `data-node`.
    pub svg: String,
    /// The width of the SVG, in pixels.
    pub width: u32,
    /// The height of the SVG, in pixels.
    pub height: u32,
    /// The nodes that it shows.
    pub nodes: Vec<DiagramNode>,
    /// Its lanes, from top to bottom. Empty if no node has a role or lane.
    pub lanes: Vec<DiagramLane>,
}

/// A lane in a [`Diagram`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DiagramLane {
    /// Its name.
    pub name: String,
    /// The names of those who have its role or its tasks in the instance. They are not in the SVG.
    pub people: Vec<String>,
    /// Its upper edge in the SVG, in pixels.
    pub top: u32,
    /// Its height, in pixels.
    pub height: u32,
}

/// A node in a [`Diagram`].
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct DiagramNode {
    /// Its id, which is the `data-node` of its group in the SVG.
    pub node: String,
    /// Its name without values, or else its id.
    pub name: String,
    /// Its name without values, or else a description for people, such as "Parallel join".
    pub label: String,
    /// Its place in [`Diagram::lanes`], if there are lanes.
    pub lane: Option<usize>,
    /// Whether its inside has a diagram of its own.
    pub is_subprocess: bool,
    /// The key of the process that it calls.
    pub calls: Option<String>,
    /// How many tokens are at it or inside it.
    pub tokens: usize,
}

/// The users of an instance, by their ids.
#[derive(Default)]
pub(crate) struct People {
    /// Who has each role.
    pub roles: HashMap<Name, Name>,
    /// Who has, or has done, the tasks of each node.
    pub nodes: HashMap<NodeIx, Vec<Name>>,
}

/// Draws a process file: its top level, then each subprocess. It need not be free of errors, as long as its graph is
/// well formed. The same file gives the same bytes.
pub fn draw(path: impl AsRef<Path>) -> Result<Vec<Diagram>> {
    draw_input(Input::File(path.as_ref().to_owned()))
}

/// Does what [`draw`] does, for YAML or BPMN text.
///
/// ```
/// let diagrams = tokenway::draw_str("process: a\nnodes:\n  go: { type: start, next: end }\n  end: { type: end }")?;
/// assert!(diagrams[0].svg.contains("<svg"));
/// # Ok::<(), tokenway::Error>(())
/// ```
pub fn draw_str(text: &str) -> Result<Vec<Diagram>> {
    draw_input(Input::text(TEXT_NAME, text))
}

fn draw_input(input: Input) -> Result<Vec<Diagram>> {
    let sources = Sources::gather(&[input], &Limits::default());
    if sources.asked_for == 0 {
        return Err(sources.without_process());
    }
    let mut drawn = Vec::new();
    for file in &sources.files[..sources.asked_for] {
        drawn.extend(diagrams(&file.definition, None, &Overlay::default(), &People::default())?);
    }
    Ok(drawn)
}

pub(crate) fn require_drawable(definition: &Definition) -> Result<()> {
    for level in tokenway_draw::levels(definition) {
        let nodes = &definition.scope(level).nodes;
        let flows: usize = nodes.iter().map(|&node| definition[node].outgoing.len()).sum();
        if nodes.len() + flows > LARGEST_LEVEL {
            let message = format!(
                "a level of `{}` has more than {LARGEST_LEVEL} nodes and flows, which is the limit for drawing",
                definition.key
            );
            return Err(Error::new(ErrorCode::Limit, message));
        }
    }
    Ok(())
}

pub(crate) fn diagrams(
    definition: &Definition,
    instance: Option<InstanceId>,
    overlay: &Overlay,
    people: &People,
) -> Result<Vec<Diagram>> {
    require_drawable(definition)?;
    let mut diagrams = Vec::new();
    for level in tokenway_draw::levels(definition) {
        let layout = tokenway_draw::layout(definition, level);
        diagrams.push(Diagram {
            process: definition.key.to_string(),
            subprocess: level.map(|ix| definition[ix].id.to_string()),
            instance,
            name: definition.title(level),
            svg: tokenway_draw::render(definition, level, &layout, overlay),
            width: layout.width.unsigned_abs(),
            height: layout.height.unsigned_abs(),
            nodes: layout.shapes.iter().map(|shape| diagram_node(definition, shape, overlay)).collect(),
            lanes: lanes(definition, &layout, people),
        });
    }
    Ok(diagrams)
}

fn lanes(definition: &Definition, layout: &Layout, people: &People) -> Vec<DiagramLane> {
    let mut users = vec![BTreeSet::new(); layout.lanes.len()];
    for shape in &layout.shapes {
        let Some(lane) = shape.lane else { continue };
        let node = &definition[shape.node];
        // A boundary event is drawn on its activity, whoever's action it is.
        if node.kind.host().is_some() {
            continue;
        }
        let lane_role = node.lane.as_deref().and_then(|id| definition.role(id));
        for role in declared_role(definition, node.role()).into_iter().chain(lane_role) {
            users[lane].extend(people.roles.get(&role.id));
        }
        // A task for anyone is drawn in the lane of the node before it, but does not put its holder there.
        if node.role().is_some() || node.lane.is_some() {
            users[lane].extend(people.nodes.get(&shape.node).into_iter().flatten());
        }
    }
    let mut lanes = Vec::new();
    for (lane, users) in layout.lanes.iter().zip(users) {
        lanes.push(DiagramLane {
            name: lane.name.clone(),
            people: users.into_iter().map(Name::to_string).collect(),
            top: lane.bounds.y.unsigned_abs(),
            height: lane.bounds.height.unsigned_abs(),
        });
    }
    lanes
}

fn diagram_node(definition: &Definition, shape: &Shape, overlay: &Overlay) -> DiagramNode {
    let node = &definition[shape.node];
    DiagramNode {
        node: node.id.to_string(),
        name: node.label(),
        label: readable_name(definition, shape.node),
        lane: shape.lane,
        is_subprocess: node.kind.inside().is_some(),
        calls: node.kind.called().map(ToString::to_string),
        tokens: overlay.tokens.get(&shape.node).copied().unwrap_or(0),
    }
}
