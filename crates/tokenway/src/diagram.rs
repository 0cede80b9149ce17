//! Diagrams of process files.

use std::path::Path;

use serde::Serialize;
use tokenway_draw::Overlay;
use tokenway_model::Definition;

use crate::request::Input;
use crate::sources::Sources;
use crate::{Error, ErrorCode, InstanceId, Limits, Result};

/// Nodes and flows on one level. Layout takes more than linear time, and nobody could read the result.
const LARGEST_LEVEL: usize = 20_000;

/// One level of a process in BPMN notation. Subprocesses are collapsed in it, and have diagrams of their own.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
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
}

/// Draws a process file: its top level, then each subprocess. It need not be free of errors, as long as its graph is
/// well formed. The same file gives the same bytes.
pub fn draw(path: impl AsRef<Path>) -> Result<Vec<Diagram>> {
    let sources = Sources::gather(&[Input::File(path.as_ref().to_owned())], &Limits::default());
    if sources.asked_for == 0 {
        return Err(sources.diagnostics.into());
    }
    let drawn =
        sources.files[..sources.asked_for].iter().map(|file| diagrams(&file.definition, None, &Overlay::default()));
    Ok(drawn.collect::<Result<Vec<_>>>()?.concat())
}

pub(crate) fn require_drawable(definition: &Definition) -> Result<()> {
    let size = |level| definition.scope(level).nodes.iter().map(|&ix| 1 + definition[ix].outgoing.len()).sum::<usize>();
    if tokenway_draw::levels(definition).into_iter().any(|level| size(level) > LARGEST_LEVEL) {
        let message = format!(
            "a level of `{}` has more than {LARGEST_LEVEL} nodes and flows, which is the limit for drawing",
            definition.key
        );
        return Err(Error::new(ErrorCode::Limit, message));
    }
    Ok(())
}

pub(crate) fn diagrams(
    definition: &Definition,
    instance: Option<InstanceId>,
    overlay: &Overlay,
) -> Result<Vec<Diagram>> {
    require_drawable(definition)?;
    let diagram = |level: Option<tokenway_model::NodeIx>| Diagram {
        process: definition.key.to_string(),
        subprocess: level.map(|ix| definition[ix].id.to_string()),
        instance,
        name: definition.title(level),
        svg: tokenway_draw::svg(definition, level, overlay),
    };
    Ok(tokenway_draw::levels(definition).into_iter().map(diagram).collect())
}
