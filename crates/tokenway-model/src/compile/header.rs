//! The keys at the top of a process file: its format, key, functions, summary and viewers.

use std::sync::LazyLock;

use regex::Regex;
use tokenway_script::{Functions, Name, is_function_name};

use super::Compiler;
use super::scopes::Sight;
use crate::keys::{SUMMARY, SUMMARY_TABLE, VIEWERS};
use crate::report::shown;
use crate::shape::one_or_many;
use crate::yaml::Node;
use crate::{Summary, SummaryTable, Viewers};

/// The latest version of the format that this compiler reads.
const FORMAT: u64 = 1;
/// In bytes, leaving room for an extension within a file name's 255.
const LONGEST_KEY: usize = 200;

impl Compiler<'_> {
    /// Gives `None` for a later format, whose keys would only be so many more errors.
    pub(super) fn check_format(&mut self, tree: &Node) -> Option<()> {
        let Some(node) = tree.get("format").filter(|node| !node.is_null()) else { return Some(()) };
        let major = node.as_key().split('.').next().and_then(|major| major.parse::<u64>().ok());
        if major.is_some_and(|major| major > FORMAT) {
            let message = format!(
                "this file is in format {}, and this version of Tokenway reads only format {FORMAT}; upgrade Tokenway",
                node.as_key()
            );
            self.report.error("unsupported_format", node.span, message);
            return None;
        }
        if node.as_key().parse() != Ok(FORMAT) {
            self.report.expected(node, &format!("`format` to be {FORMAT}"));
        }
        Some(())
    }

    /// A key also names a file beside the caller's, so it must not be able to lead anywhere else.
    pub(super) fn process_key(&mut self, node: &Node) -> Option<Name> {
        // Many scripts need combining marks to write a word, and `is_alphanumeric` leaves those out.
        static MARK: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\p{M}").ok());
        let is_mark = |character: char| MARK.as_ref().is_some_and(|mark| mark.is_match(&character.to_string()));
        let allowed = |character: char| character.is_alphanumeric() || "_-".contains(character) || is_mark(character);

        let key = self.report.name(node, "a process key")?;
        let message = if key.len() > LONGEST_KEY {
            format!("a process key cannot be longer than {LONGEST_KEY} bytes")
        } else if key.split('.').any(|part| part.is_empty() || !part.chars().all(allowed)) {
            format!("{} is not a process key: use letters, digits, `_`, `-`, and single dots between them", shown(&key))
        } else {
            if is_device(&key) {
                let message = format!("Windows does not allow a file named {}", shown(&format!("{key}.yaml")));
                self.report.warning("invalid_name", node.span, message);
            }
            return Some(key);
        };
        self.report.error("invalid_name", node.span, message);
        None
    }

    /// The application's functions that the file declares.
    pub(super) fn uses(&mut self, node: Option<&Node>) -> Vec<Name> {
        let mut names = Vec::new();
        for item in one_or_many(node) {
            let Some(name) = self.report.name(item, "a function in `uses`") else { continue };
            if is_function_name(&name) {
                names.push(name);
            } else {
                let advice = "use letters, digits and `_`, and no word that scripts reserve";
                self.report.error(
                    "invalid_name",
                    item.span,
                    format!("{} cannot name a function: {advice}", shown(&name)),
                );
            }
        }
        names
    }

    pub(super) fn compile_functions(&mut self, node: Option<&Node>, uses: &[Name]) {
        let Some(node) = node else {
            self.functions = Functions::compile_using("", uses).0;
            return;
        };
        let Some(text) = self.code_text(node, "functions") else {
            self.functions_failed = true;
            return;
        };
        let (functions, problems) = Functions::compile_using(text, uses);
        self.report_problems(node, 0, &problems);
        self.functions = functions;
        self.functions_failed = !problems.is_empty();
    }

    pub(super) fn summary(&mut self, node: &Node, sight: Sight) -> Summary {
        let keys = self.report.keys(node, &SUMMARY, node.span);
        let text = self.text_template(&keys, "text", sight);
        let if_cancelled = self.text_template(&keys, "if_cancelled", sight);
        let show = self.labelled(keys.get("show"), "show", sight, sight);
        let table = keys.get("table").zip(keys.place("table")).and_then(|(table, place)| {
            let keys = self.report.keys(table, &SUMMARY_TABLE, place);
            let row = Sight::of(self.names.nested(sight.layer, ["row".into(), "row_index".into()]));
            let columns = self.labelled(keys.get("columns"), "columns", sight, row);
            let highlight = self.expression(&keys, "highlight", row);
            Some(SummaryTable { rows: self.expression(&keys, "rows", sight)?, columns, highlight })
        });
        Summary { text, if_cancelled, show, table }
    }

    pub(super) fn viewers(&mut self, node: &Node) -> Viewers {
        let keys = self.report.keys(node, &VIEWERS, node.span);
        let users = self.expression(&keys, "users", Sight::of(self.names.top()));
        let groups = one_or_many(keys.get("groups")).iter();
        Viewers { users, groups: groups.filter_map(|group| self.report.name(group, "a group's name")).collect() }
    }
}

fn is_device(key: &str) -> bool {
    let stem = key.split('.').next().unwrap_or(key).to_ascii_lowercase();
    let numbered = matches!(stem.as_bytes(), [b'c', b'o', b'm', b'1'..=b'9'] | [b'l', b'p', b't', b'1'..=b'9']);
    numbered || ["con", "prn", "aux", "nul"].contains(&stem.as_str())
}
