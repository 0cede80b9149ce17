//! Where everything of one diagram is, in whole pixels from the top left.

use tokenway_model::{FlowIx, NodeIx};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Point {
    pub x: i32,
    pub y: i32,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Rect {
    pub x: i32,
    pub y: i32,
    pub width: i32,
    pub height: i32,
}

impl Rect {
    pub fn right(&self) -> i32 {
        self.x + self.width
    }

    pub fn bottom(&self) -> i32 {
        self.y + self.height
    }

    pub fn centre(&self) -> Point {
        Point { x: self.x + self.width / 2, y: self.y + self.height / 2 }
    }
}

/// Text that is already wrapped, centred in its box.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Label {
    pub bounds: Rect,
    pub lines: Vec<String>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Shape {
    pub node: NodeIx,
    pub bounds: Rect,
    /// Inside an activity, and beside anything else.
    pub label: Option<Label>,
    /// A place in [`Layout::lanes`], if there are lanes.
    pub lane: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Line {
    pub flow: FlowIx,
    pub points: Vec<Point>,
    pub label: Option<Label>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lane {
    pub name: String,
    pub bounds: Rect,
}

/// One level of a process: the top, or the inside of one subprocess.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Layout {
    pub width: i32,
    pub height: i32,
    pub lanes: Vec<Lane>,
    /// Boundary events come after their activities.
    pub shapes: Vec<Shape>,
    pub lines: Vec<Line>,
}
