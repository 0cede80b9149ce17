//! YAML's tags. Only those of its core schema are supported, and no other may pass for text unnoticed.

use tokenway_script::Value;

use super::quoting::quoted_form;
use super::{Node, Style};
use crate::report::{Report, shown};

/// The types that YAML 1.1 has beyond the core schema.
const OLDER_TAGS: [&str; 5] = ["!!binary", "!!omap", "!!pairs", "!!set", "!!timestamp"];

/// Reports a plain scalar that begins with a tag, which the parser was made to read as text.
pub(super) fn check_unsupported(report: &mut Report, node: &Node) {
    let Some(scalar) = node.as_scalar().filter(|scalar| scalar.style == Style::Plain) else { return };
    let Some(tag) = leading_tag(scalar.text(), report.source.slice(node.span)) else { return };
    let (tag, quoted) = (shown(tag), quoted_form(scalar.text()));
    let message = format!("YAML tags such as {tag} are not supported; if this is text, write {quoted}");
    report.error("unsupported_tag", node.span, message);
}

/// The tag of `!include other.yaml` or `!!set {a, b}`. In an expression, an operator follows `!name`.
fn leading_tag<'a>(text: &'a str, written: &str) -> Option<&'a str> {
    if !text.starts_with('!') {
        return None;
    }
    let (tag, rest) = text.split_once([' ', '\t', '\n'])?;
    let rest = rest.trim_start();
    let name = tag.trim_start_matches('!');
    let is_verbatim = name.starts_with('<') && name.ends_with('>');
    let is_name = name.starts_with(|first: char| first.is_alphanumeric() || first == '_')
        && name.ends_with(|last: char| last.is_alphanumeric() || last == '_')
        && name.chars().all(|character| character.is_alphanumeric() || "_-./:!".contains(character));
    if !is_name && !is_verbatim {
        return None;
    }
    if ["in ", "and ", "or ", "&&", "||", "==", "!="].iter().any(|operator| rest.starts_with(operator)) {
        return None;
    }
    let first_line = written.split_once('\n').map_or("", |(line, _)| line.trim_end());
    let after_tag = first_line.strip_prefix(tag).map(str::trim_start);
    let begins_block = matches!(after_tag, Some("" | "|" | "|-" | "|+" | ">" | ">-" | ">+"));
    let begins_value = rest.starts_with(|first: char| first.is_alphanumeric() || "\"'[{$~".contains(first))
        || ["./", "../"].iter().any(|path| rest.starts_with(path));
    (begins_block || begins_value || is_verbatim || OLDER_TAGS.contains(&tag)).then_some(tag)
}

/// Reports a scalar that is not what its tag says, such as `!!int many`.
pub(super) fn check_fits(report: &mut Report, name: &str, node: &Node) {
    // A number that cannot be held is reported where it is used.
    let Ok(value) = node.to_value() else { return };
    let fits = match name {
        "int" => value.as_decimal().is_some_and(|number| number.is_integer()),
        "float" => value.as_decimal().is_some(),
        "bool" => matches!(value, Value::Bool(_)),
        "null" | "seq" | "map" => value.is_null(),
        _ => true,
    };
    if !fits {
        let message =
            format!("{} is read as {}, so it cannot have the tag `!!{name}`", shown(node.as_key()), value.kind());
        report.error("unsupported_tag", node.span, message);
    }
}
