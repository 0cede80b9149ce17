//! Whom `except` rules out of a task. Stores index that, so a command must report when it changes.

use std::collections::BTreeSet;

use tokenway_model::Definition;
use tokenway_script::{Name, Value};

use crate::roles::{except_names, excluded_users};
use crate::{Catalog, Root, State, TokenIx};

#[derive(Debug, Clone, Default)]
pub(crate) struct ExceptWatch {
    names: BTreeSet<Name>,
    /// Those of them that the command has changed, each with the token that holds it.
    changed: BTreeSet<(TokenIx, Name)>,
}

impl Root {
    pub(crate) fn watch_except(&mut self, definition: &Definition) {
        for name in &definition.except_names {
            self.except_watch.get_or_insert_default().names.insert(name.clone());
        }
    }

    /// Call it before a variable is written.
    pub(crate) fn note_except(&mut self, owner: TokenIx, name: &Name, value: &Value) {
        let is_watched = self.except_watch.as_ref().is_some_and(|watch| watch.names.contains(name));
        if is_watched && crate::find(&self[owner].variables, name) != Some(value) {
            self.except_watch.get_or_insert_default().changed.insert((owner, name.clone()));
        }
    }

    /// The tokens whose open tasks may exclude other users than they did at the last call.
    pub fn take_changed_exclusions(&mut self, catalog: &Catalog) -> Vec<TokenIx> {
        let Some(watch) = &mut self.except_watch else { return Vec::new() };
        let mut tasks = Vec::new();
        for (owner, name) in std::mem::take(&mut watch.changed) {
            if self.get(owner).is_none() {
                continue;
            }
            for ix in self.subtree(owner) {
                if self[ix].task().is_some() && except_names(catalog, self, ix).any(|found| *found == name) {
                    tasks.push(ix);
                }
            }
        }
        tasks
    }

    /// The users who may not do the task at this token, in order. `None` if there are more than `most`.
    pub fn excepted_users(&self, catalog: &Catalog, ix: TokenIx, most: usize) -> Option<Vec<Name>> {
        if except_names(catalog, self, ix).next().is_none() {
            return Some(Vec::new());
        }
        let mut users = BTreeSet::new();
        for name in except_names(catalog, self, ix) {
            let excluded = excluded_users(self, ix, name).unwrap_or_default();
            for user in excluded.as_list().unwrap_or_default() {
                if let Value::Text(user) = user {
                    users.insert(user.clone());
                }
                if users.len() > most {
                    return None;
                }
            }
        }
        Some(users.into_iter().collect())
    }

    /// From now on `except` rules the stand-in out wherever it rules the holder out, or one person could take both
    /// sides of a four-eyes rule.
    pub(crate) fn note_stand_in(&mut self, catalog: &Catalog, ix: TokenIx, stand_in: &Name, holder: &Name) {
        let names = &catalog[self[ix].definition].except_names;
        let pair = (stand_in.clone(), holder.clone());
        if names.is_empty() || self.instance_of(ix).stand_ins.contains(&pair) {
            return;
        }
        let instance = self[ix].instance;
        self.update(instance, |token| {
            if let State::Instance(state) = &mut token.state {
                state.stand_ins.push(pair);
            }
        });
        self.except_watch.get_or_insert_default().changed.extend(names.iter().map(|name| (instance, name.clone())));
    }
}
