//! The text in which a process from a BPMN file is stored.
//!
//! This is a released format, down to the byte: deploying compares it with the stored version to tell whether the
//! process has changed, and a deployment's receipt holds its digest. All other YAML comes from [`super::write`].

use std::fmt::Write;

use super::{Content, Node, Scalar};

/// The longest list or map that is written on one line.
const LINE: usize = 72;
/// YAML finds a key without `?` only within 1024 characters.
const LONGEST_KEY: usize = 1000;

/// YAML that parses to the same tree, with keys in order and every digit kept.
pub fn write_stored(node: &Node) -> String {
    let mut out = String::new();
    match &node.content {
        Content::Scalar(scalar) if scalar.is_text() => out = double_quoted(scalar.text()) + "\n",
        Content::Scalar(scalar) => out = one_line(scalar) + "\n",
        Content::List(items) if items.is_empty() => out += "[]\n",
        Content::Map(entries) if entries.is_empty() => out += "{}\n",
        _ => block(&mut out, node, 0),
    }
    out
}

/// Writes the items or entries of `node`, the first at the place that `out` has reached.
fn block(out: &mut String, node: &Node, indent: usize) {
    let margin = " ".repeat(indent);
    for (place, item) in node.as_list().unwrap_or_default().iter().enumerate() {
        out.extend([if place > 0 { &margin } else { "" }, "-"]);
        value(out, item, indent + 2, " ");
    }
    for (place, (key, item)) in node.as_map().unwrap_or_default().iter().enumerate() {
        *out += if place > 0 { &margin } else { "" };
        match text(key.as_key()) {
            key if key.len() > LONGEST_KEY => out.extend(["? ", &key, "\n", &margin, ":"]),
            key => out.extend([&key, ":"]),
        }
        value(out, item, indent + 2, &format!("\n{margin}  "));
    }
}

/// Writes what follows a `-` or `key:`. `lead` comes before a list or map of several lines.
fn value(out: &mut String, node: &Node, indent: usize, lead: &str) {
    match (&node.content, bracketed(node)) {
        (Content::Scalar(scalar), _) if fits_block(scalar.text()) => {
            *out += if scalar.text().ends_with('\n') { " |\n" } else { " |-\n" };
            for line in scalar.text().lines() {
                out.extend([&" ".repeat(if line.is_empty() { 0 } else { indent }), line, "\n"]);
            }
        }
        (Content::Scalar(scalar), _) => out.extend([" ", &one_line(scalar), "\n"]),
        (_, Some(line)) => out.extend([" ", &line, "\n"]),
        (_, None) => {
            *out += lead;
            block(out, node, indent);
        }
    }
}

/// A short list or map of simple scalars, on one line.
fn bracketed(node: &Node) -> Option<String> {
    let simple = |written: String| (!written.contains([',', '[', ']', '{', '}', ':', '?', '\\'])).then_some(written);
    let item =
        |node: &Node| node.as_scalar().filter(|scalar| scalar.text().len() < LINE).map(one_line).and_then(simple);
    let entry = |(key, value): &(Node, Node)| Some(format!("{}: {}", simple(text(key.as_key()))?, item(value)?));
    let line = match &node.content {
        Content::List(items) if items.len() < LINE => {
            format!("[{}]", items.iter().map(item).collect::<Option<Vec<_>>>()?.join(", "))
        }
        Content::Map(entries) if entries.is_empty() => "{}".to_owned(),
        Content::Map(entries) if entries.len() < LINE => {
            format!("{{ {} }}", entries.iter().map(entry).collect::<Option<Vec<_>>>()?.join(", "))
        }
        _ => return None,
    };
    (line.chars().count() <= LINE).then_some(line)
}

fn one_line(scalar: &Scalar) -> String {
    match scalar.text() {
        written if scalar.is_text() => text(written),
        "" => "null".to_owned(),
        written => written.to_owned(),
    }
}

/// Characters that YAML forbids, or that some parsers take for line ends.
fn needs_escape(character: char) -> bool {
    character.is_control() || matches!(character, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

fn fits_block(text: &str) -> bool {
    text.contains('\n')
        && !text.starts_with(char::is_whitespace)
        && !text.strip_suffix('\n').unwrap_or(text).ends_with(char::is_whitespace)
        && !text.contains(|character| !matches!(character, '\n' | '\t') && needs_escape(character))
}

fn text(text: &str) -> String {
    let stays_text = text != "<<" && Node::plain(text, Default::default()).as_scalar().is_some_and(Scalar::is_text);
    let written = (stays_text && !text.contains(needs_escape)).then(|| serde_yaml::to_string(text).ok()).flatten();
    let line = written.as_deref().and_then(|written| written.strip_suffix('\n')).filter(|line| !line.contains('\n'));
    line.map_or_else(|| double_quoted(text), str::to_owned)
}

fn double_quoted(text: &str) -> String {
    let mut out = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => out.extend(['\\', character]),
            '\n' => out += "\\n",
            '\t' => out += "\\t",
            _ if needs_escape(character) => _ = write!(out, "\\u{:04X}", u32::from(character)),
            _ => out.push(character),
        }
    }
    out + "\""
}
