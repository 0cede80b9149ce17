//! Knows when an instance's `title` may have changed. Stores index it, and other commands need not work it out.

use std::collections::BTreeSet;

use tokenway_model::Definition;
use tokenway_script::Name;

use crate::{Root, TokenIx};

#[derive(Debug, Clone, Default)]
pub(crate) struct TitleWatch {
    names: BTreeSet<Name>,
    /// The instances that are new, or in which one of them was written.
    changed: BTreeSet<TokenIx>,
}

impl Root {
    pub(crate) fn watch_title(&mut self, definition: &Definition) {
        let Some(title) = &definition.instance_title else { return };
        let watch = self.title_watch.get_or_insert_default();
        watch.names.extend(title.variables_read());
    }

    pub(crate) fn note_first_title(&mut self, definition: &Definition, instance: TokenIx) {
        self.watch_title(definition);
        if let Some(watch) = &mut self.title_watch {
            watch.changed.insert(instance);
        }
    }

    /// An equal value counts too, since 1.0 and 1.00 read differently.
    pub(crate) fn note_title(&mut self, owner: TokenIx, name: &Name) {
        let is_watched = self.title_watch.as_ref().is_some_and(|watch| watch.names.contains(name));
        if is_watched && self[owner].instance == owner {
            self.title_watch.get_or_insert_default().changed.insert(owner);
        }
    }

    /// The instances whose titles may have changed since the last call. Some may have ended.
    pub fn take_changed_titles(&mut self) -> BTreeSet<TokenIx> {
        self.title_watch.as_mut().map(|watch| std::mem::take(&mut watch.changed)).unwrap_or_default()
    }
}
