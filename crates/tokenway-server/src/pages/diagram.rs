//! An instance's diagram: which level to show, who is in its lanes, and the links to the other levels.

use maud::{Markup, PreEscaped, html};
use tokenway::{Diagram, DiagramLane, DiagramNode, InstanceId, Task, Token, WaitingFor};

use super::legend::legend;
use super::parts::{with_query, without_query};

/// How many people a lane names.
const NAMED: usize = 4;

/// The levels of an instance and of its running children. The first is its own top level.
pub(super) struct Levels<'a> {
    pub instance: InstanceId,
    /// The page's own path and query.
    pub page: &'a str,
    pub diagrams: &'a [Diagram],
    pub tokens: &'a [Token],
}

impl Levels<'_> {
    /// Shows the level that was asked for. Otherwise it follows the token that matters most to the visitor.
    pub fn render(&self, asked: Option<&str>, own_tasks: &[Task]) -> Markup {
        let pinned = self.diagrams.iter().find(|diagram| Some(self.key(diagram).as_str()) == asked);
        let mut tokens: Vec<_> = self.tokens.iter().filter_map(|token| Some((token, self.level_of(token)?))).collect();
        tokens.sort_by_key(|(token, _)| rank(token, own_tasks));
        let followed = tokens.first().map(|&(_, level)| level);
        let Some(shown) = pinned.or(followed).or(self.diagrams.first()) else { return html! {} };
        let occupied: Vec<_> = tokens.iter().map(|&(_, level)| level).collect();
        let token = tokens.iter().find(|(_, level)| std::ptr::eq(*level, shown)).map(|&(token, _)| token);
        let focus = match token {
            Some(token) => shown.nodes.iter().find(|node| node.node == token.node),
            None => shown.nodes.iter().find(|node| node.tokens > 0),
        };
        html! {
            .viewer {
                .viewer-bar { (self.links(shown, &occupied, pinned.is_some())) (controls()) }
                @if let Some(token) = token.or(tokens.first().map(|&(token, _)| token)) {
                    p.whose.stopped[token.waiting_for == WaitingFor::Incident] {
                        b { (token.label) } " "
                        @if token.waiting_for == WaitingFor::Incident { "is " }
                        (token.explanation)
                        @if self.tokens.len() > 1 { span.muted { " · 1 of " (self.tokens.len()) " tokens" } }
                    }
                }
                .diagram tabindex="0" role="group" aria-label={ "Diagram of " (self.name(shown)) }
                    data-control="diagram" data-level=(self.key(shown)) data-focus=[focus.map(|node| &node.node)] {
                    .canvas { (lanes(shown, focus)) (PreEscaped(&shown.svg)) }
                }
                (legend())
            }
        }
    }

    /// `occupied` has the level of each token.
    fn links(&self, shown: &Diagram, occupied: &[&Diagram], is_pinned: bool) -> Markup {
        let mut openers = Vec::new();
        for node in &shown.nodes {
            if let Some(inside) = self.inside(shown, node) {
                openers.push((inside, &node.node));
            }
        }
        html! {
            nav.levels aria-label="Levels of the diagram" {
                @for diagram in self.diagrams {
                    @let is_this = |other: &Diagram| std::ptr::eq(other, diagram);
                    @let opener = openers.iter().find(|(inside, _)| is_this(inside)).map(|(_, node)| node);
                    @let count = occupied.iter().filter(|level| is_this(level)).count();
                    a href=(self.address(diagram)) data-control=(self.key(diagram)) data-opens=[opener]
                        aria-current=[is_this(shown).then_some("true")] {
                        (self.name(diagram))
                        @if count > 0 { span.count title="Tokens here" { (count) } }
                    }
                }
                @if is_pinned && !self.tokens.is_empty() {
                    a.follow href=(without_query(self.page, "level")) data-control="follow" { "Follow the tokens" }
                }
            }
        }
    }

    /// A subprocess is called what its node is, which is readable even if it has no name.
    pub fn name<'d>(&'d self, diagram: &'d Diagram) -> &'d str {
        let Some(subprocess) = &diagram.subprocess else { return &diagram.name };
        let levels = self.diagrams.iter().filter(|other| other.instance == diagram.instance);
        let node = levels.flat_map(|level| &level.nodes).find(|node| node.node == *subprocess);
        node.map_or(&diagram.name, |node| &node.label)
    }

    pub fn level_of(&self, token: &Token) -> Option<&Diagram> {
        let around = token.path.last().map(|step| step.node.as_str());
        self.find(Some(token.instance), around).or_else(|| self.find(Some(token.instance), None))
    }

    pub fn address(&self, diagram: &Diagram) -> String {
        with_query(self.page, "level", &self.key(diagram))
    }

    fn key(&self, diagram: &Diagram) -> String {
        let child = diagram.instance.filter(|&id| id != self.instance).map(|id| id.to_string()).unwrap_or_default();
        format!("{child}.{}", diagram.subprocess.as_deref().unwrap_or_default())
    }

    fn find(&self, instance: Option<InstanceId>, subprocess: Option<&str>) -> Option<&Diagram> {
        self.diagrams.iter().find(|diagram| diagram.instance == instance && diagram.subprocess.as_deref() == subprocess)
    }

    /// The inside of a subprocess, or the top level of the child that a call is running.
    fn inside(&self, shown: &Diagram, node: &DiagramNode) -> Option<&Diagram> {
        if node.is_subprocess {
            return self.find(shown.instance, Some(&node.node));
        }
        let process = node.calls.as_ref()?;
        let mut instances_with_tokens = Vec::new();
        for token in self.tokens {
            if token.path.iter().any(|step| step.node == node.node) {
                instances_with_tokens.push(Some(token.instance));
            }
        }
        if instances_with_tokens.is_empty() {
            return None;
        }
        // Children are drawn after their callers.
        let later = self.diagrams.iter().skip_while(|diagram| diagram.instance != shown.instance);
        let mut first_child = None;
        for diagram in later {
            if diagram.instance == shown.instance || diagram.subprocess.is_some() || diagram.process != *process {
                continue;
            }
            if instances_with_tokens.contains(&diagram.instance) {
                return Some(diagram);
            }
            first_child.get_or_insert(diagram);
        }
        // The tokens are deeper still, in what the child has called.
        first_child
    }
}

/// The lower, the more a token is worth following.
fn rank(token: &Token, own_tasks: &[Task]) -> u8 {
    match token.waiting_for {
        WaitingFor::User if own_tasks.iter().any(|task| token.task == Some(task.id)) => 0,
        WaitingFor::Incident => 1,
        WaitingFor::User => 2,
        WaitingFor::Join | WaitingFor::Compensation => 4,
        _ => 3,
    }
}

/// The script shows these, since they do nothing without it.
fn controls() -> Markup {
    const BUTTONS: [(&str, &str, &str); 5] = [
        ("out", "−", "Zoom out (-)"),
        ("in", "+", "Zoom in (+)"),
        ("fit", "Fit", "Fit all of it (1)"),
        ("reset", "Reset", "Reset to the token (0)"),
        ("full", "Full screen", "Key: F"),
    ];
    html! {
        .controls role="group" aria-label="View of the diagram" hidden {
            @for (control, text, hint) in BUTTONS {
                @let is_symbol = text.chars().count() == 1;
                // After a live update, the focus finds its button again by the value.
                button.button type="button" value=(control) data-control=(control) title=(hint)
                    aria-label=[is_symbol.then_some(hint)] { (text) }
            }
        }
    }
}

/// The script lays these over the SVG's own lane names, where they stay in view. The followed token's is marked.
fn lanes(diagram: &Diagram, focus: Option<&DiagramNode>) -> Markup {
    let active = focus.and_then(|node| node.lane);
    html! {
        @if !diagram.lanes.is_empty() {
            ul.lanes aria-label="Lanes" {
                @for (place, lane) in diagram.lanes.iter().enumerate() {
                    li.active[active == Some(place)] data-top=(lane.top) data-height=(lane.height) {
                        p title=(people(lane)) { span { (lane.name) } " " b { (people(lane)) } }
                    }
                }
            }
        }
    }
}

fn people(lane: &DiagramLane) -> String {
    if lane.people.len() <= NAMED {
        return lane.people.join(", ");
    }
    format!("{} and {} more", lane.people[..NAMED - 1].join(", "), lane.people.len() + 1 - NAMED)
}
