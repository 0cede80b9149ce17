//! What a person has typed into a form, kept as text so that a refused form can be shown as it was sent.

use std::collections::BTreeMap;

use super::once::NONCE;
use crate::pages::visitor::{CSRF_FIELD, digest};

// The hyphen keeps these names apart from the names of fields.

/// Buttons that ask for the form again.
pub(super) const UPDATE: &str = "form-update";
pub(super) const ADD: &str = "list-add";
pub(super) const REMOVE: &str = "list-remove";
/// The field whose picker asks, and the text in it.
pub(super) const PICK: &str = "form-pick";
pub(super) const SEARCH: &str = "form-search";
/// The zone that times are typed in.
pub(super) const ZONE: &str = "form-zone";
/// The answer whose button was pressed before a refusal. Other fields may depend on it.
pub(super) const PRESSED: &str = "form-pressed";
/// The [`mark`] of each field that shows its default, and of each hidden one that holds it.
pub(super) const OFFERED: &str = "form-offered";
pub(super) const UNSEEN: &str = "form-unseen";

#[derive(Clone, Default)]
pub(crate) struct Typed(BTreeMap<String, Vec<String>>);

impl Typed {
    /// Takes a posted form, and adds or removes the item of a list if that button was pressed.
    pub fn new(fields: Vec<(String, String)>) -> Self {
        let mut typed = Self::default();
        for (name, text) in fields {
            typed.0.entry(name).or_default().push(text.replace("\r\n", "\n"));
        }
        if let Some(list) = typed.first(ADD).map(str::to_owned) {
            typed.0.entry(list).or_default().push(String::new());
        }
        let removed = typed.first(REMOVE).map(str::to_owned);
        if let Some((list, place)) = removed.as_deref().and_then(|button| button.rsplit_once(':'))
            && let (Some(items), Ok(place)) = (typed.0.get_mut(list), place.parse::<usize>())
            && place < items.len()
        {
            items.remove(place);
        }
        typed.without_unchanged(UNSEEN)
    }

    /// Whether it is meant to be submitted, and not only shown again.
    pub fn is_final(&self) -> bool {
        [UPDATE, ADD, REMOVE, PICK].iter().all(|button| self.get(button).is_none())
    }

    /// Whether a picker is asking whom to offer.
    pub fn is_search(&self) -> bool {
        self.get(PICK).is_some()
    }

    /// For showing the form again: a field that was left at its default follows that default.
    pub(super) fn following_defaults(self) -> Self {
        self.without_unchanged(OFFERED)
    }

    fn without_unchanged(mut self, marks: &str) -> Self {
        let marks = self.0.remove(marks).unwrap_or_default();
        let marks: BTreeMap<&str, &String> =
            marks.iter().filter_map(|mark| Some((mark.rsplit_once(':')?.0, mark))).collect();
        let grown = self.first(ADD).map(str::to_owned);
        self.0.retain(|name, texts| {
            grown.as_ref() == Some(name) || marks.get(name.as_str()).is_none_or(|found| **found != mark(name, texts))
        });
        self
    }

    pub(super) fn first(&self, name: &str) -> Option<&str> {
        self.get(name)?.first().map(String::as_str)
    }

    pub(super) fn get(&self, name: &str) -> Option<&[String]> {
        self.0.get(name).map(Vec::as_slice)
    }

    /// Whether anything was sent for this record or table.
    pub(super) fn has_inside(&self, name: &str) -> bool {
        let has_prefix =
            |prefix: String| self.0.range(prefix.clone()..).next().is_some_and(|(it, _)| it.starts_with(&prefix));
        self.0.contains_key(name) || has_prefix(format!("{name}.")) || has_prefix(format!("{name}["))
    }

    /// With one more text under a name.
    pub(super) fn with(&self, name: &str, text: &str) -> Self {
        let mut typed = self.clone();
        typed.0.entry(name.to_owned()).or_default().push(text.to_owned());
        typed
    }

    /// The same for the same answers, in whichever session they are sent.
    pub(super) fn digest(&self) -> String {
        let answers = self.0.iter().filter(|(name, _)| ![CSRF_FIELD, NONCE, PRESSED].contains(&name.as_str()));
        digest(&format!("{:?}", answers.collect::<Vec<_>>()))
    }
}

/// Tells whether a field still holds these texts.
pub(super) fn mark(name: &str, texts: &[String]) -> String {
    let filled: Vec<&String> = texts.iter().filter(|text| !is_blank(text)).collect();
    format!("{name}:{}", digest(&format!("{filled:?}")))
}

pub(super) fn is_blank(text: &str) -> bool {
    text.trim().is_empty()
}
