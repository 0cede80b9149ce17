//! Where the tokens of a running scope are, and what could go wrong from there. The core tells the checker in these terms.

use crate::{FlowIx, NodeIx};

/// The tokens directly in one process or subprocess.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Marking {
    /// `None` is the top level.
    pub subprocess: Option<NodeIx>,
    /// Sorted, with repeats.
    pub tokens: Vec<Mark>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Mark {
    pub node: NodeIx,
    /// The flow on which it waits for a join. `None` at any other node, and once the join has fired.
    pub via: Option<FlowIx>,
    /// It is at a subprocess that will not begin again for it. The tokens inside have a marking of their own.
    pub is_inside: bool,
}

/// A fault that some run from a marking has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Risk {
    pub kind: RiskKind,
    /// The level at which it happens.
    pub subprocess: Option<NodeIx>,
    /// With the run that leads there.
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RiskKind {
    Deadlock,
    TwoTokens,
    /// There are too many runs to tell.
    Unknown,
}
