//! An instance's diagram: which level to show, and the links to the others.

use maud::{Markup, PreEscaped, html};
use tokenway::{Diagram, InstanceId, Task, Token};

use super::parts::with_query;

/// The levels of an instance and of its running children. The first is its own top level.
pub(super) struct Levels<'a> {
    pub instance: InstanceId,
    pub diagrams: &'a [Diagram],
    pub tokens: &'a [Token],
}

/// A node as a diagram has it. Every text is still escaped.
pub(super) struct Drawn<'a> {
    pub id: &'a str,
    pub title: &'a str,
    is_subprocess: bool,
    call: Option<&'a str>,
}

/// Users' text cannot hold a `<` in a diagram, so only real nodes are found.
pub(super) fn nodes(diagram: &Diagram) -> impl Iterator<Item = Drawn<'_>> {
    diagram.svg.split("<g data-node=\"").skip(1).filter_map(|group| {
        let (tag, rest) = group.split_once("><title>")?;
        let call = tag.split_once(" data-call=\"").and_then(|(_, key)| key.split('"').next());
        let (id, title) = (tag.split('"').next()?, rest.split('<').next()?);
        Some(Drawn { id, title, is_subprocess: tag.contains(" data-subprocess"), call })
    })
}

impl Levels<'_> {
    /// Shows the level that was asked for. Otherwise it follows the visitor's own task, or else the first token.
    pub fn render(&self, asked: Option<&str>, own_tasks: &[Task]) -> Markup {
        let pinned = self.diagrams.iter().find(|diagram| Some(self.key(diagram).as_str()) == asked);
        let own = self.tokens.iter().find(|token| own_tasks.iter().any(|task| token.task == Some(task.id)));
        let followed = own.or(self.tokens.first()).and_then(|token| self.level_of(token));
        let Some(shown) = pinned.or(followed).or(self.diagrams.first()) else { return html! {} };
        let doors: Vec<_> = nodes(shown).filter_map(|node| Some((self.behind(shown, &node)?, node.id))).collect();
        let occupied: Vec<_> = self.tokens.iter().filter_map(|token| self.level_of(token)).collect();
        html! {
            nav.levels aria-label="Levels of the diagram" {
                @for diagram in self.diagrams {
                    @let is_this = |other: &Diagram| std::ptr::eq(other, diagram);
                    @let door = doors.iter().find(|(behind, _)| is_this(behind)).map(|(_, node)| PreEscaped(node));
                    @let count = occupied.iter().filter(|level| is_this(level)).count();
                    a href=(self.address(diagram)) data-opens=[door] aria-current=[is_this(shown).then_some("true")] {
                        (diagram.name)
                        @if count > 0 { span.count title="Tokens here" { (count) } }
                    }
                }
                @if pinned.is_some() && !self.tokens.is_empty() {
                    a.follow href={ "/instances/" (self.instance) } { "Follow the tokens" }
                }
            }
            .diagram.scroll tabindex="0" role="group" aria-label={ "Diagram of " (shown.name) } {
                (PreEscaped(&shown.svg))
            }
        }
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
    fn behind(&self, shown: &Diagram, node: &Drawn) -> Option<&Diagram> {
        if node.is_subprocess {
            return self.find(shown.instance, Some(node.id));
        }
        let process = node.call?;
        let is_inside = |token: &&Token| token.path.iter().any(|step| step.node == node.id);
        let inside: Vec<_> = self.tokens.iter().filter(is_inside).map(|token| Some(token.instance)).collect();
        // Children are drawn after their callers.
        let later = self.diagrams.iter().skip_while(|diagram| diagram.instance != shown.instance);
        let mut children = later.filter(|diagram| {
            diagram.instance != shown.instance && diagram.subprocess.is_none() && diagram.process == process
        });
        let holding = children.clone().find(|child| inside.contains(&child.instance));
        holding.or_else(|| children.next().filter(|_| !inside.is_empty()))
    }
}
