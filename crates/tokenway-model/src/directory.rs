//! Directory files: who is in which group, and what is known of each user.

use std::collections::{BTreeMap, HashSet};

use tokenway_script::{Calendar, Value, Values, check_size};

use crate::calendar::read_calendar;
use crate::keys::DIRECTORY;
use crate::report::{Report, shown};
use crate::shape::one_or_many;
use crate::yaml::{self, Node};
use crate::{Diagnostic, FileLimits, Severity, Source};

/// The size and nesting of what is said of one user. `user(id)` copies it whole.
const USER_BYTES: usize = 1 << 20;
const USER_DEPTH: usize = 32;
/// The keys of a user that hold text, which is taken as written.
const TEXT_KEYS: [&str; 3] = ["name", "email", "manager"];

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DirectoryFile {
    pub calendar: Option<Calendar>,
    /// Each group's members, in the order written and without repeats.
    pub groups: BTreeMap<String, Vec<String>>,
    /// User ids, each with the name to show, or with a map.
    pub users: BTreeMap<String, Value>,
    pub closed: bool,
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
    let users = users.unwrap_or_default();
    for (user, written) in users {
        let Some(id) = user_id(&mut report, user, user.as_key()) else { continue };
        directory.users.insert(id.to_owned(), read_user(&mut report, id, written));
    }

    directory.closed = report.flag(&keys, "closed", false);
    let known: HashSet<&str> =
        directory.users.keys().chain(directory.groups.values().flatten()).map(String::as_str).collect();
    for (user, written) in users {
        if let Some(entry) = directory.users.get(user.as_key())
            && let Some((key, why)) = user_problem(user.as_key(), entry, &|id| !directory.closed || known.contains(id))
        {
            report.error("invalid_user", written.get(key).unwrap_or(written).span, why);
        }
    }
    directory.calendar = keys.get("calendar").map(|node| read_calendar(&mut report, node));
    if report.has_errors() { Err(report.finish()) } else { Ok(directory) }
}

fn read_user(report: &mut Report, id: &str, written: &Node) -> Value {
    let Some(entries) = written.as_map() else {
        let name = if written.is_null() { None } else { report.text(written, "a user's name") };
        return name.unwrap_or(id).into();
    };
    let mut facts = Values::new();
    for (key, node) in entries {
        let key = key.as_key();
        let value = if TEXT_KEYS.contains(&key) && !node.is_null() {
            report.text(node, &format!("`{key}`")).into()
        } else {
            node.to_value().unwrap_or_else(|error| {
                report.error("invalid_user", error.span, error.to_string());
                Value::Null
            })
        };
        facts.insert(key.to_owned(), value);
    }
    facts.into()
}

/// What is wrong with a user's entry, with the key at fault or else "".
pub fn user_problem(id: &str, entry: &Value, is_allowed: &dyn Fn(&str) -> bool) -> Option<(&'static str, String)> {
    let user = shown(id);
    if entry.as_str().is_some() {
        return None;
    }
    let Some(facts) = entry.as_map() else {
        return Some(("", format!("the user {user} must be a name or a map, found {}", entry.kind())));
    };
    if let Err(why) = check_size(entry, USER_BYTES, USER_DEPTH) {
        return Some(("", format!("the user {user} is refused: {why}")));
    }
    if facts.contains_key("id") {
        return Some(("id", format!("the user {user} cannot have the key `id`: the id is {user}")));
    }
    if facts.contains_key("groups") {
        return Some((
            "groups",
            format!("the user {user} cannot have the key `groups`: list members under the top-level `groups`"),
        ));
    }
    for key in TEXT_KEYS {
        if let Some(value) = facts.get(key)
            && !matches!(value, Value::Null | Value::Text(_))
        {
            return Some((key, format!("the `{key}` of {user} must be text in quotes, found {}", value.kind())));
        }
    }
    let manager = facts.get("manager")?.as_str()?;
    let why = if manager.trim().is_empty() {
        format!("the `manager` of {user} is empty; leave it out")
    } else if manager == id {
        format!("{user} cannot be their own manager; leave `manager` out")
    } else if !is_allowed(manager) {
        format!("the manager of {user} is {}, who is not in this closed directory", shown(manager))
    } else {
        return None;
    };
    Some(("manager", why))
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
