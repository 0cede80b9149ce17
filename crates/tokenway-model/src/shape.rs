//! Reads nodes of a tree as the shapes that the format expects, and reports those that are not.
//!
//! A mistyped key or type is reported and then taken as the one meant, so that one slip is one error.

use tokenway_script::Name;

use crate::Span;
use crate::keys::{FIELD_TYPES, NODE_TYPES, Table, Variant};
use crate::report::{Report, did_you_mean, listed, shown};
use crate::yaml::{Content, Node, quoted_form, special_space};

/// The longest id or name, in characters. Stores index them, and every flow's id holds two.
const LONGEST_NAME: usize = 255;

/// Words from other formats, each with ours.
const SYNONYMS: [(&str, &str); 24] = [
    ("assignee", "role"),
    ("condition", "when"),
    ("if", "when"),
    ("goto", "next"),
    ("then", "next"),
    ("target", "to"),
    ("steps", "nodes"),
    ("vars", "variables"),
    ("title", "name"),
    ("title", "label"),
    ("name", "label"),
    ("label", "name"),
    ("description", "help"),
    ("choices", "options"),
    ("regex", "pattern"),
    ("string", "text"),
    ("int", "integer"),
    ("number", "decimal"),
    ("float", "decimal"),
    ("bool", "boolean"),
    ("enum", "choice"),
    ("array", "list"),
    ("script", "script_task"),
    ("call_activity", "call"),
];

/// The entries of a map that its table allows.
#[derive(Default, Clone)]
pub(crate) struct Keys<'t> {
    entries: Vec<(&'static str, Span, &'t Node)>,
    /// Something in it was not understood, so whatever seems to be missing may be there.
    pub damaged: bool,
}

impl<'t> Keys<'t> {
    /// The keys of a node that the file only implies.
    pub fn implied(entries: Vec<(&'static str, Span, &'t Node)>) -> Self {
        Self { entries, damaged: false }
    }

    /// A key without a value counts as left out.
    pub fn get(&self, name: &str) -> Option<&'t Node> {
        self.written(name).filter(|value| !value.is_null())
    }

    /// The value under a key, even if it is null.
    pub fn written(&self, name: &str) -> Option<&'t Node> {
        self.entries.iter().find(|entry| entry.0 == name).map(|entry| entry.2)
    }

    /// Where a key that has a value is.
    pub fn place(&self, name: &str) -> Option<Span> {
        self.entries.iter().find(|entry| entry.0 == name && !entry.2.is_null()).map(|entry| entry.1)
    }

    /// The keys that have values, in the order written.
    pub fn names(&self) -> impl Iterator<Item = &'static str> {
        self.entries.iter().filter(|entry| !entry.2.is_null()).map(|entry| entry.0)
    }
}

impl Report<'_> {
    /// Reads a map that has fixed keys. A missing one is reported at `owner`.
    pub fn keys<'t>(&mut self, node: &'t Node, table: &Table, owner: Span) -> Keys<'t> {
        let mut keys = self.known_keys(node, table);
        for key in table.keys().filter(|key| key.required) {
            let given = if key.name == "value" { keys.written(key.name) } else { keys.get(key.name) };
            if given.is_none() && !keys.damaged {
                self.error("missing_key", owner, format!("{} needs `{}`", table.title, key.name));
            }
            if given.is_none() {
                keys.entries.retain(|entry| entry.0 != key.name);
            }
        }
        keys
    }

    fn known_keys<'t>(&mut self, node: &'t Node, table: &Table) -> Keys<'t> {
        let mut keys = Keys::default();
        let Some(entries) = node.as_map() else {
            if !node.is_null() {
                let example = table.keys().next().map_or("", |key| key.name);
                self.expected(node, &format!("{} to be a map, such as `{{ {example}: ... }}`", table.title));
                keys.damaged = true;
            }
            return keys;
        };
        let given: Vec<&str> = entries.iter().filter_map(|(key, _)| Some(table.key(key.as_key())?.name)).collect();
        for (key, value) in entries {
            let name = table.key(key.as_key()).map(|known| known.name).or_else(|| {
                let unused = |name: &&str| !given.contains(name) && keys.written(name).is_none();
                self.unknown_key(key, table, table.keys().map(|key| key.name).filter(unused).collect())
            });
            match name {
                Some(name) => keys.entries.push((name, key.span, value)),
                None => keys.damaged = true,
            }
        }
        keys
    }

    /// Reports a key, and gives the one of `unused` that it is probably meant to be.
    fn unknown_key(&mut self, key: &Node, table: &Table, unused: Vec<&'static str>) -> Option<&'static str> {
        if self.is_full() {
            return None;
        }
        let name = key.as_key();
        let elsewhere =
            owners(&NODE_TYPES, table, name, "nodes").or_else(|| owners(&FIELD_TYPES, table, name, "fields"));
        let meant = if elsewhere.is_some() { None } else { self.meant(name, &unused) };
        let advice = match (elsewhere, meant) {
            _ if special_space(name).is_some() => format!("; {}", special_space(name).unwrap_or_default()),
            _ if name.contains(':') => "; a space must follow the colon after a key".to_owned(),
            (Some(_), _) if name == "next" => "; no flow can leave it".to_owned(),
            (Some(owners), _) => owners,
            (_, Some(_)) => did_you_mean(meant),
            _ if name == "when" && table.key("next").is_some() => {
                "; a condition goes on a flow: `next: [{ to: ..., when: ... }]`".to_owned()
            }
            _ if table.title == "a node" || table.title == "a field" => String::new(),
            _ => format!("; its keys are {}", listed(table.keys().map(|key| key.name), "and")),
        };
        self.error("unknown_key", key.span, format!("{} has no key {}{advice}", table.title, shown(name)));
        meant.filter(|_| !name.contains(':'))
    }

    /// Which of the format's own words `word` stands for.
    pub fn meant(&mut self, word: &str, known: &[&'static str]) -> Option<&'static str> {
        let letters = |word: &str| word.to_lowercase().replace(['_', '-', ' '], "");
        let typed = letters(word);
        let synonym = SYNONYMS.iter().find(|(theirs, ours)| letters(theirs) == typed && known.contains(ours));
        let respelled = known.iter().copied().find(|known| letters(known) == typed);
        respelled.or(synonym.map(|(_, ours)| *ours)).or_else(|| self.nearest(word, known.iter().copied()))
    }

    /// Reads a map whose `type` decides its other keys. `untyped` has the keys of all types.
    pub fn typed<'t, T>(
        &mut self,
        node: &'t Node,
        variants: &'static [Variant<T>],
        untyped: &Table,
        owner: Span,
    ) -> (Option<&'static Variant<T>>, Keys<'t>) {
        let names: Vec<&'static str> = variants.iter().map(|variant| variant.name).collect();
        let named = |name: &str| variants.iter().find(|variant| variant.name == name);
        let lenient = node.get("type").is_none().then(|| self.known_keys(node, untyped));
        let written = lenient.as_ref().map_or(node.get("type"), |keys| keys.written("type"));
        let variant = match written.filter(|written| !written.is_null()) {
            Some(written) => self.text(written, "`type`").and_then(|name| {
                named(name).or_else(|| {
                    let meant = self.meant(name, &names);
                    let all = || format!("; the types are {}", listed(names.iter().copied(), "and"));
                    let advice = if meant.is_some() { did_you_mean(meant) } else { all() };
                    let message = format!("{} is not a type of {}{advice}", shown(name), &untyped.title[2..]);
                    self.error("unknown_type", written.span, message);
                    meant.and_then(named)
                })
            }),
            None if lenient.as_ref().is_some_and(|keys| keys.damaged) => None,
            None => {
                let message = format!("{} needs a `type`: {}", untyped.title, listed(names.iter().copied(), "or"));
                self.error("missing_key", owner, message);
                None
            }
        };
        match (variant, lenient) {
            (Some(variant), None) => (Some(variant), self.keys(node, &variant.table, owner)),
            (Some(variant), Some(mut keys)) => {
                keys.entries.retain(|entry| variant.table.key(entry.0).is_some());
                (Some(variant), keys)
            }
            (None, keys) => (None, keys.unwrap_or_else(|| self.known_keys(node, untyped))),
        }
    }

    /// Reports a node of the wrong shape.
    pub fn expected(&mut self, node: &Node, what: &str) {
        let found = match &node.content {
            Content::List(_) => "a list".to_owned(),
            Content::Map(_) => "a map".to_owned(),
            Content::Scalar(scalar) if scalar.is_null() => "nothing".to_owned(),
            Content::Scalar(scalar) => shown(scalar.text()),
        };
        self.error("wrong_type", node.span, format!("expected {what}, found {found}"));
    }

    /// The quoted form of a list or map in brackets that may have been meant as text.
    pub fn quoted(&self, node: &Node) -> Option<String> {
        let written = self.source.slice(node.span);
        (node.as_scalar().is_none() && written.starts_with(['[', '{'])).then(|| quoted_form(written))
    }

    pub fn text<'t>(&mut self, node: &'t Node, what: &str) -> Option<&'t str> {
        if node.as_text().is_none() {
            let advice = self.quoted(node).map(|form| format!(" (in quotes: {form})")).unwrap_or_default();
            self.expected(node, &format!("{what} to be text{advice}"));
        }
        node.as_text()
    }

    pub fn optional_text(&mut self, keys: &Keys, key: &str) -> Option<String> {
        self.text(keys.get(key)?, &format!("`{key}`")).map(str::to_owned)
    }

    /// An id or name that is fixed when the file is loaded. `what` says what it names.
    pub fn name(&mut self, node: &Node, what: &str) -> Option<Name> {
        let name = self.text(node, what)?;
        self.check_name(name, node.span, what)
    }

    /// Like [`Report::name`], for the key of a map.
    pub fn key_name(&mut self, key: &Node, what: &str) -> Option<Name> {
        self.check_name(key.as_key(), key.span, what)
    }

    fn check_name(&mut self, name: &str, span: Span, what: &str) -> Option<Name> {
        let fault = if name.trim().is_empty() {
            "cannot be empty".to_owned()
        } else if name.chars().nth(LONGEST_NAME).is_some() {
            format!("cannot be longer than {LONGEST_NAME} characters")
        } else if name.contains(char::is_control) {
            "cannot hold line breaks or control characters".to_owned()
        } else if name.contains("${") {
            "is fixed when the file is loaded, so it cannot use `${...}`".to_owned()
        } else {
            return Some(name.into());
        };
        self.error("invalid_name", span, format!("{what} {fault}"));
        None
    }

    pub fn optional_name(&mut self, keys: &Keys, key: &str) -> Option<Name> {
        self.name(keys.get(key)?, &format!("`{key}`"))
    }

    pub fn flag(&mut self, keys: &Keys, key: &str, default: bool) -> bool {
        let Some(node) = keys.get(key) else { return default };
        let flag = node.as_scalar().and_then(|scalar| scalar.as_bool());
        flag.unwrap_or_else(|| {
            self.expected(node, &format!("`{key}` to be `true` or `false`"));
            match node.as_key().to_lowercase().as_str() {
                "yes" | "on" => true,
                "no" | "off" => false,
                _ => default,
            }
        })
    }

    /// The entries of a map whose keys are the author's. Null has none; anything else is reported and gives `None`.
    pub fn entries<'t>(&mut self, node: Option<&'t Node>, what: &str) -> Option<&'t [(Node, Node)]> {
        let Some(node) = node.filter(|node| !node.is_null()) else { return Some(&[]) };
        if node.as_map().is_none() {
            self.expected(node, what);
        }
        node.as_map()
    }
}

/// The items of a list, or else the node as the only item.
pub(crate) fn one_or_many(node: Option<&Node>) -> &[Node] {
    let given = node.filter(|node| !node.is_null());
    given.map_or(&[], |node| node.as_list().unwrap_or(std::slice::from_ref(node)))
}

/// If `table` is one of `variants`, says which of the others have the key.
fn owners<T>(variants: &[Variant<T>], table: &Table, key: &str, plural: &str) -> Option<String> {
    variants.iter().find(|variant| std::ptr::eq(&variant.table, table))?;
    let mut owners = variants.iter().filter(|variant| variant.table.key(key).is_some()).peekable();
    owners.peek()?;
    Some(format!("; it belongs to {} {plural}", listed(owners.map(|variant| variant.name), "and")))
}
