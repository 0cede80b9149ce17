//! The Rhai functions that translated code calls. A file gets only those that it needs.

use std::sync::LazyLock;

use tokenway_feel::FUNCTION;
use tokenway_script::Functions;

/// Blank lines part the functions, and each calls only those below it.
const SOURCE: &str = include_str!("helpers.rhai");

pub(super) static ALL: LazyLock<Functions> = LazyLock::new(|| Functions::compile_using(SOURCE, &[FUNCTION.into()]).0);

/// The source of the functions that this translated code calls, but for those in `defined`; empty if none.
pub fn helpers(code: &str, defined: &str) -> String {
    let mut needed = String::new();
    for (name, source) in definitions() {
        if (calls(code, name) || calls(&needed, name)) && !calls(defined, &format!("fn {name}")) {
            needed.extend([source, "\n"]);
        }
    }
    needed
}

/// The engine's function that this translated code calls, for the file's `uses`.
pub fn engine_function(code: &str) -> Option<&'static str> {
    code.contains(&format!("{FUNCTION}(\"")).then_some(FUNCTION)
}

pub(super) fn is_helper(name: &str) -> bool {
    definitions().any(|(helper, _)| helper == name)
}

fn definitions() -> impl Iterator<Item = (&'static str, &'static str)> {
    let mut rest = SOURCE;
    std::iter::from_fn(move || {
        let end = ["\n\n", "\r\n\r\n"].iter().find_map(|gap| rest.find(gap)).unwrap_or(rest.len());
        let (source, after) = rest.split_at(end);
        rest = after.trim_start();
        Some((source.split_once("fn ")?.1.split_once('(')?.0, source.trim_end()))
    })
}

fn calls(code: &str, name: &str) -> bool {
    code.contains(&format!("{name}("))
}
