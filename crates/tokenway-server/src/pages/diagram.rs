//! An instance's diagram: which level to show, and the links to the others.

use maud::{Markup, PreEscaped, html};
use tokenway::{Diagram, DiagramNode, InstanceId, Task, Token};

use super::parts::with_query;

/// The levels of an instance and of its running children. The first is its own top level.
pub(super) struct Levels<'a> {
    pub instance: InstanceId,
    pub diagrams: &'a [Diagram],
    pub tokens: &'a [Token],
}

impl Levels<'_> {
    /// Shows the level that was asked for. Otherwise it follows the visitor's own task, or else the first token.
    pub fn render(&self, asked: Option<&str>, own_tasks: &[Task]) -> Markup {
        let pinned = self.diagrams.iter().find(|diagram| Some(self.key(diagram).as_str()) == asked);
        let Some(shown) = pinned.or_else(|| self.followed(own_tasks)) else { return html! {} };
        let mut openers = Vec::new();
        for node in &shown.nodes {
            if let Some(inside) = self.inside(shown, node) {
                openers.push((inside, &node.node));
            }
        }
        let occupied: Vec<_> = self.tokens.iter().filter_map(|token| self.level_of(token)).collect();
        let focus = shown.nodes.iter().find(|node| node.tokens > 0).map(|node| &node.node);
        html! {
            nav.levels aria-label="Levels of the diagram" {
                @for diagram in self.diagrams {
                    @let is_this = |other: &Diagram| std::ptr::eq(other, diagram);
                    @let opener = openers.iter().find(|(inside, _)| is_this(inside)).map(|(_, node)| node);
                    @let count = occupied.iter().filter(|level| is_this(level)).count();
                    a href=(self.address(diagram)) data-opens=[opener] aria-current=[is_this(shown).then_some("true")] {
                        (diagram.name)
                        @if count > 0 { span.count title="Tokens here" { (count) } }
                    }
                }
                @if pinned.is_some() && !self.tokens.is_empty() {
                    a.follow href={ "/instances/" (self.instance) } { "Follow the tokens" }
                }
            }
            .diagram.scroll tabindex="0" role="group" aria-label={ "Diagram of " (shown.name) }
                data-width=(shown.width) data-focus=[focus] {
                (PreEscaped(&shown.svg))
            }
        }
    }

    fn followed(&self, own_tasks: &[Task]) -> Option<&Diagram> {
        let own = self.tokens.iter().find(|token| own_tasks.iter().any(|task| token.task == Some(task.id)));
        let token = own.or(self.tokens.first());
        token.and_then(|token| self.level_of(token)).or(self.diagrams.first())
    }

    pub fn level_of(&self, token: &Token) -> Option<&Diagram> {
        let around = token.path.last().map(|step| step.node.as_str());
        self.find(Some(token.instance), around).or_else(|| self.find(Some(token.instance), None))
    }

    pub fn address(&self, diagram: &Diagram) -> String {
        with_query(&format!("/instances/{}", self.instance), "level", &self.key(diagram))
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
