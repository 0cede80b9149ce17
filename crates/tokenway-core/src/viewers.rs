//! Knows when `viewers.users` may name someone new, so that other commands need not work it out.

use std::collections::BTreeSet;

use tokenway_model::Definition;
use tokenway_script::{Name, Value};

use crate::{Root, TokenIx, find};

#[derive(Debug, Clone, Default)]
pub(crate) struct ViewersWatch {
    names: BTreeSet<Name>,
    /// The instances in which one of them has changed.
    changed: BTreeSet<TokenIx>,
}

impl Root {
    pub(crate) fn watch_viewers(&mut self, definition: &Definition) {
        let Some(users) = &definition.viewers.users else { return };
        for used in users.uses() {
            self.viewers_watch.get_or_insert_default().names.insert(used.name.clone());
        }
    }

    /// Call it before a variable is written.
    pub(crate) fn note_viewers(&mut self, owner: TokenIx, name: &Name, value: &Value) {
        let is_watched = self.viewers_watch.as_ref().is_some_and(|watch| watch.names.contains(name));
        if is_watched && self[owner].instance == owner && find(&self[owner].variables, name) != Some(value) {
            self.viewers_watch.get_or_insert_default().changed.insert(owner);
        }
    }

    /// The instances whose viewers may have changed since the last call. Some may have ended.
    pub(crate) fn take_changed_viewers(&mut self) -> BTreeSet<TokenIx> {
        self.viewers_watch.as_mut().map(|watch| std::mem::take(&mut watch.changed)).unwrap_or_default()
    }
}
