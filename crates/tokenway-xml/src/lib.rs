//! Internal to Tokenway. Reading XML as tools save it, within limits and without entities.

use roxmltree::{Document, ParsingOptions};
use tokenway_model::{Diagnostic, FileLimits, Severity, Source, Span};

/// The parser recurses, and no real file comes near this.
const DEEPEST: usize = 100;
/// The parser compares each attribute of an element, and each namespace in force there, with all the others.
const MOST_ATTRIBUTES: usize = 500;
const MOST_NODES: u32 = 3_000_000;

/// No process file in YAML begins with `<`, but for the merge key.
pub fn is_xml(bytes: &[u8]) -> bool {
    let mut letters = bytes.iter().filter(|byte| byte.is_ascii_graphic());
    letters.next() == Some(&b'<') && letters.next() != Some(&b'<')
}

/// Decodes by the XML declaration, and otherwise as any process file.
pub fn decode(name: &str, bytes: &[u8], limits: &FileLimits) -> Result<Source, Diagnostic> {
    Source::decode_declared(name, bytes, declared_encoding(bytes), limits)
}

/// The label in `<?xml version="1.0" encoding="windows-1251"?>`.
fn declared_encoding(bytes: &[u8]) -> Option<&str> {
    let rest = bytes.trim_ascii_start().strip_prefix(b"<?xml")?;
    let declaration = str::from_utf8(rest.split(|&byte| byte == b'>').next()?).ok()?;
    let (_, after) = declaration.split_once("encoding")?;
    after.split(['"', '\'']).nth(1)
}

/// The document, and where it begins: some tools put blank lines before the declaration.
pub fn parse(source: &Source) -> Result<(Document<'_>, usize), Diagnostic> {
    let text = source.text().trim_start();
    let offset = source.text().len() - text.len();
    let refuse = |code: &str, at: usize, message: String| {
        source.diagnostic(Severity::Error, code, Span::at(offset + at), message)
    };
    if let Some((code, at, message)) = passed_limit(text) {
        return Err(refuse(code, at, message));
    }
    match Document::parse_with_options(text, ParsingOptions { allow_dtd: false, nodes_limit: MOST_NODES }) {
        Ok(document) => Ok((document, offset)),
        Err(roxmltree::Error::DtdDetected) => {
            let message =
                "a DOCTYPE can declare entities that read other files, so it is refused; BPMN and DMN need none";
            Err(refuse("invalid_xml", text.find("<!DOCTYPE").unwrap_or(0), message.to_owned()))
        }
        Err(error) => {
            let (row, column) = (error.pos().row as usize, error.pos().col as usize);
            let line: usize = text.split_inclusive('\n').take(row.saturating_sub(1)).map(str::len).sum();
            let within: usize = text[line..].chars().take(column.saturating_sub(1)).map(char::len_utf8).sum();
            let at = if matches!(error, roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream) {
                text.trim_end().len()
            } else {
                line + within
            };
            Err(refuse("invalid_xml", at, format!("this is not well-formed XML: {error}")))
        }
    }
}

/// The code, place and message for the first tag that the parser must not be given.
fn passed_limit(text: &str) -> Option<(&'static str, usize, String)> {
    let mut at = 0;
    // For each open element, how many namespaces it and those around it declare.
    let mut open: Vec<usize> = Vec::new();
    loop {
        at += text[at..].find('<')?;
        let rest = &text[at..];
        if let Some((_, closing)) =
            [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")].iter().find(|(opening, _)| rest.starts_with(opening))
        {
            at += rest.find(closing)? + closing.len();
            continue;
        }
        let tag = read_tag(rest);
        let namespaces = open.last().unwrap_or(&0) + tag.namespaces;
        if tag.attributes.max(namespaces) > MOST_ATTRIBUTES {
            let message = format!("this element has more attributes or namespaces than the limit of {MOST_ATTRIBUTES}");
            return Some(("invalid_xml", at, message));
        }
        let end = tag.end?;
        if rest.starts_with("</") {
            open.pop();
        } else if !rest[..end].ends_with('/') {
            open.push(namespaces);
        }
        if open.len() > DEEPEST {
            return Some(("nesting_too_deep", at, format!("elements are nested deeper than the limit of {DEEPEST}")));
        }
        at += end;
    }
}

#[derive(Default)]
struct Tag {
    /// Where its `>` is. One within an attribute's quotes does not close it.
    end: Option<usize>,
    attributes: usize,
    namespaces: usize,
}

/// Reads the tag at the start of `text`.
fn read_tag(text: &str) -> Tag {
    let mut tag = Tag::default();
    let mut quote = None;
    for (at, letter) in text.char_indices() {
        match (quote, letter) {
            (None, '>') => return Tag { end: Some(at), ..tag },
            (None, '=') => tag.attributes += 1,
            (None, ' ' | '\t' | '\r' | '\n') if text[at + 1..].starts_with("xmlns") => tag.namespaces += 1,
            (None, '"' | '\'') => quote = Some(letter),
            (Some(open), _) if open == letter => quote = None,
            _ => {}
        }
    }
    tag
}
