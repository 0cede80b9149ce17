//! Diagrams of process files.

use std::path::Path;

use serde::Serialize;
use tokenway_draw::Overlay;
use tokenway_model::{Definition, NodeIx};

use crate::request::{Input, TEXT_NAME};
use crate::sources::Sources;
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
    /// Whether its inside has a diagram of its own.
    pub is_subprocess: bool,
    /// The key of the process that it calls.
    pub calls: Option<String>,
    /// How many tokens are at it or inside it.
    pub tokens: usize,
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
        return Err(sources.diagnostics.into());
    }
    let mut drawn = Vec::new();
    for file in &sources.files[..sources.asked_for] {
        drawn.extend(diagrams(&file.definition, None, &Overlay::default())?);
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
            nodes: layout.shapes.iter().map(|shape| diagram_node(definition, shape.node, overlay)).collect(),
        });
    }
    Ok(diagrams)
}

fn diagram_node(definition: &Definition, ix: NodeIx, overlay: &Overlay) -> DiagramNode {
    let node = &definition[ix];
    DiagramNode {
        node: node.id.to_string(),
        name: node.label(),
        is_subprocess: node.kind.inside().is_some(),
        calls: node.kind.called().map(ToString::to_string),
        tokens: overlay.tokens.get(&ix).copied().unwrap_or(0),
    }
}
