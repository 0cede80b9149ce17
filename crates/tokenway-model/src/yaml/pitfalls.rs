//! Valid YAML that is unlikely to mean what its author meant: text lost to a comment, or cut at a comma.
//!
//! After an error the value is put back together, so that nothing later complains about the pieces.

use super::quoting::{needs_quotes, quoted_form};
use super::{Node, Style};
use crate::Span;
use crate::report::{Report, shown};

/// Keys whose values are prose, where `#word` is more likely part of the text than a comment.
const PROSE: [&str; 6] = ["name", "description", "label", "help", "message", "text"];

fn plain(node: &Node) -> Option<&str> {
    node.as_scalar().filter(|scalar| scalar.style == Style::Plain).map(|scalar| scalar.text())
}

pub(super) fn check_scalar(report: &mut Report, key: Option<&Node>, node: &mut Node) {
    let Some(text) = plain(node) else { return };
    let source = report.source;
    let mut after = &source.text()[node.span.end..];
    if text.is_empty() {
        after = after.trim_start_matches(' ').strip_prefix(':').unwrap_or_default();
    }
    let Some(comment) = after.trim_start_matches([' ', '\t']).strip_prefix('#') else { return };
    let hash = source.text().len() - comment.len() - 1;
    let comment = comment.lines().next().unwrap_or_default().trim_end();
    let whole = Span::new(if text.is_empty() { hash } else { node.span.start }, hash + 1 + comment.len());
    if comment.starts_with('{') || (text.matches('"').count() % 2 == 1 && comment.matches('"').count() % 2 == 1) {
        needs_quotes(report, whole, hash, "` #` begins a comment in YAML, so the rest of this value is lost");
        *node = Node::text(source.slice(whole), whole);
        return;
    }
    let prose = key.is_some_and(|key| PROSE.contains(&key.as_key()));
    let is_number = |text: &str| text.parse::<u64>().is_ok();
    let suspect = match comment.chars().next() {
        Some(' ') => prose && is_number(comment.trim_start()),
        Some(first) if first.is_ascii_digit() || first == '$' => !is_number(text),
        Some(first) => first.is_alphanumeric() && (prose || text.is_empty()),
        None => false,
    };
    if suspect {
        let lost = Span::new(hash, whole.end);
        let message = format!(
            "{} is a comment and not part of the value; to keep it, write {}",
            shown(source.slice(lost)),
            quoted_form(source.slice(whole))
        );
        report.warning("lost_to_comment", lost, message);
    }
}

/// Except in a `|` block, YAML joins the lines of a value, so a `//` comment in code takes in the lines after it.
pub(crate) fn check_folded_comments(report: &mut Report, code: &Node) {
    const LOOKED_AT: usize = 20;
    let (written, text) = (report.source.slice(code.span), code.as_key());
    let mut line_start = code.span.start;
    let mut comments = 0;
    for (line, next) in written.split_inclusive('\n').zip(written.lines().skip(1)) {
        let next = next.trim();
        if let Some(at) = comment_start(line)
            && !next.is_empty()
            && !next.starts_with("//")
        {
            let comment = line[at..].trim_end();
            if text.contains(&format!("{comment} {next}")) {
                let message =
                    "YAML joins these lines, so the code after this comment becomes part of it; use a `|` block";
                let start = line_start + at;
                report.warning("lost_to_comment", Span::new(start, start + comment.len()), message);
                return;
            }
            comments += 1;
            if comments == LOOKED_AT {
                return;
            }
        }
        line_start += line.len();
    }
}

/// Where the line's first `//` is, unless that is within text.
fn comment_start(line: &str) -> Option<usize> {
    let at = line.find("//")?;
    let quotes = line[..at].matches(['"', '`']).count();
    if quotes.is_multiple_of(2) { Some(at) } else { None }
}

/// In `{ script: f(a, b) }`, YAML sees the value `f(a` and then a key `b)` that has no colon.
pub(super) fn rejoin_split_values(report: &mut Report, entries: &mut Vec<(Node, Node)>) {
    let source = report.source;
    let is_bare = |(key, value): &(Node, Node)| {
        // `next:done` only lacks its space, and is reported as an unknown key.
        let is_entry = key
            .as_key()
            .split_once(':')
            .is_some_and(|(name, _)| name.chars().all(|it| it.is_alphabetic() || it == '_'));
        !is_entry && plain(value) == Some("") && !source.text()[key.span.end..].trim_start().starts_with(':')
    };
    if !entries.iter().any(is_bare) {
        return;
    }
    let mut rest = std::mem::take(entries).into_iter().peekable();
    while let Some((key, mut value)) = rest.next() {
        if plain(&value).is_some_and(|text| !text.is_empty())
            && let Some((last, _)) = std::iter::from_fn(|| rest.next_if(is_bare)).last()
        {
            let whole = Span::new(value.span.start, last.span.end);
            needs_quotes(report, whole, whole.start, "inside `{ }` a comma ends the value");
            value = Node::text(source.slice(whole), whole);
        }
        entries.push((key, value));
    }
}

/// `[Small (S, M), Large]` is three items.
pub(super) fn check_split_items(report: &mut Report, items: &[Node]) {
    let balance = |item: &Node| plain(item).map(|text| text.matches('(').count().cmp(&text.matches(')').count()));
    let mut opened = None;
    for item in items {
        match (balance(item), opened) {
            (Some(order), None) if order.is_gt() => opened = Some(item.span.start),
            (Some(order), Some(start)) if order.is_lt() => {
                let whole = Span::new(start, item.span.end);
                let form = quoted_form(report.source.slice(whole));
                let message = format!("inside `[ ]` a comma ends the item; to keep this as one, write {form}");
                report.warning("needs_quotes", whole, message);
                opened = None;
            }
            _ => {}
        }
    }
}
