//! The parser's events become a tree in which aliases are still references, so that the size and depth
//! that they would expand to are known, and refused, before any memory is spent on them.

use std::cell::Cell;
use std::collections::HashMap;

use saphyr_parser::{Event, Parser, ScalarStyle, Tag};

use super::input::{self, Cursor, Disguises, MOST_PUNCTUATION};
use super::quoting::quoted_length;
use super::{Node, Style, pasted, pitfalls, tags};
use crate::report::{Report, shown};
use crate::{FileLimits, Source, Span};

/// Why reading stopped.
pub(super) enum Failure {
    Syntax { offset: usize, reason: String, open_bracket: Option<usize> },
    Refused { code: &'static str, span: Span, message: String },
}

pub(super) struct Document {
    pub root: Option<Node>,
    pub anchors: HashMap<u32, Anchor>,
}

pub(super) struct Anchor {
    pub node: Node,
    /// References to it that are yet to be expanded, its own place included.
    pub uses: usize,
    pub expanded: bool,
    weight: Weight,
}

/// The size of a node with its aliases expanded.
#[derive(Clone, Copy, Default)]
struct Weight {
    bytes: usize,
    nodes: usize,
    height: usize,
}

/// A list or map that has not ended yet. A map's children are its keys and values in turn.
struct Open {
    start: usize,
    is_map: bool,
    bracketed: bool,
    anchor: usize,
    children: Vec<Node>,
    weight: Weight,
}

struct Builder<'a, 'r> {
    source: &'a Source,
    report: &'r mut Report<'a>,
    limits: &'r FileLimits,
    disguises: Disguises,
    blanked: &'r [Span],
    open: Vec<Open>,
    document: Document,
    total: Weight,
}

/// `blanked` holds, in order, the values to take as text whatever is in them.
pub(super) fn build(
    report: &mut Report,
    limits: &FileLimits,
    disguises: Disguises,
    blanked: &[Span],
) -> Result<Document, Failure> {
    let source = report.source;
    let punctuation = Cell::new(0);
    let mut cursor = Cursor::new(source);
    let document = Document { root: None, anchors: HashMap::new() };
    let total = Weight { bytes: source.text().len(), ..Weight::default() };
    let mut builder = Builder { source, report, limits, disguises, blanked, open: Vec::new(), document, total };
    let mut marker = 0;
    for event in Parser::new_from_iter(input::characters(source.text(), disguises, blanked, &punctuation)) {
        if punctuation.replace(0) > MOST_PUNCTUATION {
            let message = format!("one value has more than {MOST_PUNCTUATION} brackets, commas and colons");
            let span = Span::at(builder.open.last().map_or(0, |open| open.start));
            return Err(Failure::Refused { code: "file_too_large", span, message });
        }
        let (event, marks) = event.map_err(|error| builder.syntax(cursor.offset(*error.marker()), error.info()))?;
        let start = cursor.offset(marks.start);
        let span = Span::new(start, cursor.offset(marks.end).max(start));
        match event {
            Event::DocumentStart(_) => marker = span.start,
            Event::Scalar(text, ScalarStyle::Plain, ..) if text.is_empty() && builder.open.is_empty() => {}
            Event::Scalar(..) | Event::SequenceStart(..) | Event::MappingStart(..) | Event::Alias(_)
                if builder.document.root.is_some() =>
            {
                let message = "a second document begins here, and a file holds only one; move it to its own file";
                builder.report.error("several_documents", Span::new(marker, marker + 3), message);
                break;
            }
            Event::Scalar(text, style, anchor, tag) => builder.scalar(&text, style, anchor, tag.as_deref(), span)?,
            Event::SequenceStart(anchor, _) => builder.begin(false, anchor, span)?,
            Event::MappingStart(anchor, _) => builder.begin(true, anchor, span)?,
            Event::SequenceEnd | Event::MappingEnd => builder.end(span),
            Event::Alias(anchor) => builder.alias(anchor as u32, span)?,
            Event::Nothing | Event::StreamStart | Event::StreamEnd | Event::DocumentEnd => {}
        }
    }
    Ok(builder.document)
}

impl Builder<'_, '_> {
    fn syntax(&self, offset: usize, reason: &str) -> Failure {
        if reason.contains("recursion limit") {
            return self.too_deep(Span::at(offset));
        }
        let open_bracket = self.open.last().filter(|open| open.bracketed).map(|open| open.start);
        Failure::Syntax { offset, reason: reason.to_owned(), open_bracket }
    }

    fn depth(&self) -> usize {
        self.limits.depth.min(FileLimits::DEEPEST)
    }

    fn too_deep(&self, span: Span) -> Failure {
        let message = format!("lists and maps are nested deeper than the limit of {}", self.depth());
        Failure::Refused { code: "nesting_too_deep", span, message }
    }

    /// Where a node begins, after its anchor and tag.
    fn content_start(&self, span: Span) -> usize {
        let mut rest = self.source.slice(span);
        while rest.starts_with(['&', '#']) || input::has_standard_tag(rest) {
            let comment = rest.starts_with('#');
            let in_word = |character: char| character != '\n' && (comment || !" \t[{".contains(character));
            rest = rest.trim_start_matches(in_word).trim_start_matches([' ', '\t', '\n']);
        }
        span.end - rest.len()
    }

    fn scalar(
        &mut self,
        text: &str,
        style: ScalarStyle,
        anchor: usize,
        tag: Option<&Tag>,
        mut span: Span,
    ) -> Result<(), Failure> {
        if anchor > 0 || tag.is_some() {
            span.start = self.content_start(span);
        }
        let style = match style {
            ScalarStyle::Plain => Style::Plain,
            ScalarStyle::SingleQuoted => Style::SingleQuoted,
            ScalarStyle::DoubleQuoted => Style::DoubleQuoted,
            ScalarStyle::Literal | ScalarStyle::Folded => Style::Block,
        };
        let key = self.open.last().filter(|open| open.is_map && open.children.len() % 2 == 1);
        let key = key.and_then(|open| open.children.last());
        match (style, key) {
            // The parser puts a missing value at whatever comes next, often on another line.
            (Style::Plain, Some(key)) if text.is_empty() => span = Span::at(key.span.end),
            (Style::Plain, None) if text.is_empty() => span.end = span.start,
            (Style::SingleQuoted | Style::DoubleQuoted, _) => {
                span.end = quoted_length(self.source.slice(span)).map_or(span.end, |length| span.start + length);
            }
            _ => {}
        }
        let typed = tag.map_or(style == Style::Plain, |tag| tag.suffix != "str");
        let blanked = self.blanked.binary_search_by_key(&span.start, |blanked| blanked.start);
        let mut node = if blanked.is_ok_and(|place| self.blanked[place] == span) {
            Node::text(self.source.slice(span), span)
        } else {
            Node::scalar(self.disguises.remove(text, style == Style::DoubleQuoted).into(), style, typed, span)
        };
        match tag {
            Some(tag) => tags::check_fits(self.report, &tag.suffix, &node),
            None => tags::check_unsupported(self.report, &node),
        }
        pasted::check_scalar(self.report, key, &node);
        pitfalls::check_scalar(self.report, key, &mut node);
        self.count(Weight { nodes: 1, ..Weight::default() }, span)?;
        self.add(node, anchor, Weight { bytes: text.len() + 2, nodes: 1, height: 0 });
        Ok(())
    }

    fn begin(&mut self, is_map: bool, anchor: usize, span: Span) -> Result<(), Failure> {
        let start = self.content_start(span);
        if self.open.len() >= self.depth() {
            return Err(self.too_deep(Span::at(start)));
        }
        let bracketed = self.source.slice(Span::new(start, span.end)).starts_with(if is_map { '{' } else { '[' });
        let weight = Weight { bytes: 2, nodes: 1, height: 1 };
        self.open.push(Open { start, is_map, bracketed, anchor, children: Vec::new(), weight });
        self.count(Weight { bytes: 0, ..weight }, span)
    }

    fn end(&mut self, closer: Span) {
        let Some(mut open) = self.open.pop() else { return };
        let last = open.children.last().map_or(open.start, |child| child.span.end);
        let span = Span::new(open.start, if open.bracketed { closer.start + 1 } else { last.max(open.start) });
        let node = if open.is_map {
            let mut entries = Vec::with_capacity(open.children.len() / 2);
            let mut children = open.children.into_iter();
            entries.extend(std::iter::from_fn(|| children.next().zip(children.next())));
            if open.bracketed {
                pitfalls::rejoin_split_values(self.report, &mut entries);
            }
            Node::map(entries, span)
        } else {
            if open.bracketed {
                pitfalls::check_split_items(self.report, &open.children);
            }
            open.children.shrink_to_fit();
            Node::list(open.children, span)
        };
        self.add(node, open.anchor, open.weight);
    }

    fn alias(&mut self, id: u32, span: Span) -> Result<(), Failure> {
        let Some(anchor) = self.document.anchors.get_mut(&id) else {
            let message = format!("{} is inside its own anchor, so it would never end", shown(self.source.slice(span)));
            return Err(Failure::Refused { code: "alias_loop", span, message });
        };
        anchor.uses += 1;
        let weight = anchor.weight;
        if self.open.len() + weight.height > self.depth() {
            return Err(self.too_deep(span));
        }
        self.count(weight, span)?;
        self.add(reference(id, span), 0, weight);
        Ok(())
    }

    fn count(&mut self, weight: Weight, span: Span) -> Result<(), Failure> {
        self.total.bytes = self.total.bytes.saturating_add(weight.bytes);
        self.total.nodes = self.total.nodes.saturating_add(weight.nodes);
        // A node costs some fifty times the two bytes that can spell it.
        let most_nodes = (self.limits.bytes / 4).max(1 << 20);
        let message = if self.total.bytes > self.limits.bytes {
            format!("with its aliases expanded, the file is larger than the limit of {}", self.limits.size())
        } else if self.total.nodes > most_nodes {
            format!("with any aliases expanded, the file has more keys and values than the limit of {most_nodes}")
        } else {
            return Ok(());
        };
        Err(Failure::Refused { code: "file_too_large", span, message })
    }

    fn add(&mut self, mut node: Node, anchor: usize, weight: Weight) {
        if anchor > 0 {
            let stand_in = reference(anchor as u32, node.span);
            self.document.anchors.insert(anchor as u32, Anchor { node, uses: 1, expanded: false, weight });
            node = stand_in;
        }
        let Some(parent) = self.open.last_mut() else {
            self.document.root = Some(node);
            return;
        };
        parent.weight.bytes = parent.weight.bytes.saturating_add(weight.bytes);
        parent.weight.nodes += weight.nodes;
        parent.weight.height = parent.weight.height.max(weight.height + 1);
        parent.children.push(node);
    }
}

fn reference(anchor: u32, span: Span) -> Node {
    Node::scalar(Default::default(), Style::Alias(anchor), false, span)
}
