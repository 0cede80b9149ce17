//! Directory files: who is in which group, and what users are called.

use std::collections::{BTreeMap, HashSet};

use crate::keys::DIRECTORY;
use crate::report::Report;
use crate::shape::one_or_many;
use crate::yaml::{self, Node};
use crate::{Diagnostic, FileLimits, Severity, Source};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DirectoryFile {
    /// Each group's members, in the order written and without repeats.
    pub groups: BTreeMap<String, Vec<String>>,
    /// User ids, each with the name to show.
    pub users: BTreeMap<String, String>,
}

impl DirectoryFile {
    pub fn read(source: &Source) -> Result<DirectoryFile, Vec<Diagnostic>> {
        let limits = FileLimits::default();
        // A directory may also take the liberties of a process file, such as a name that begins with `!`.
        let tree = yaml::read_standard(source, &limits).or_else(|_| yaml::parse_without_errors(source, &limits))?;
        // A tool that had nothing to export writes `null`, and loading that would erase the stored directory.
        if tree.is_null() {
            let message = "the file is empty; for a directory with nobody in it, write `groups: {}`";
            return Err(vec![source.diagnostic(Severity::Error, "empty_file", tree.span, message)]);
        }
        read_directory(source, &tree)
    }
}

/// Reads a directory that is a whole file, or a part of one.
pub fn read_directory(source: &Source, tree: &Node) -> Result<DirectoryFile, Vec<Diagnostic>> {
    let mut report = Report::new(source);
    let mut directory = DirectoryFile::default();
    let keys = report.keys(tree, &DIRECTORY, tree.span);

    let groups = report.entries(keys.get("groups"), "`groups` to be a map, such as `{ managers: [boris, vera] }`");
    for (group, members) in groups.unwrap_or_default() {
        let members = read_members(&mut report, members);
        if let Some(group) = report.key_name(group, "a group's name") {
            directory.groups.insert(group.to_string(), members);
        }
    }

    let users = report.entries(keys.get("users"), "`users` to be a map, such as `{ boris: Boris Petrov }`");
    for (user, name) in users.unwrap_or_default() {
        let Some(id) = user_id(&mut report, user, user.as_key()) else { continue };
        let name = if name.is_null() { Some(id) } else { report.text(name, "a user's name") };
        directory.users.extend(name.map(|name| (id.to_owned(), name.to_owned())));
    }
    if report.has_errors() { Err(report.finish()) } else { Ok(directory) }
}

fn read_members(report: &mut Report, written: &Node) -> Vec<String> {
    let mut seen = HashSet::new();
    let mut members = Vec::new();
    for member in one_or_many(Some(written)) {
        if let Some(text) = report.text(member, "a user id")
            && let Some(id) = user_id(report, member, text)
            && seen.insert(id)
        {
            members.push(id.to_owned());
        }
    }
    members
}

fn user_id<'t>(report: &mut Report, node: &Node, id: &'t str) -> Option<&'t str> {
    if id.trim().is_empty() {
        report.error("invalid_name", node.span, "a user id cannot be empty");
        return None;
    }
    Some(id)
}
