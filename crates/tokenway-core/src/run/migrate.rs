//! `migrate`: carrying one instance over to another version. It runs on a copy, so it may refuse halfway.
//!
//! Every token first gets its new place (`places`). Then what it holds is brought up to date (`work`, `triggers`).

mod places;
mod records;
mod triggers;
mod work;

use std::collections::{BTreeSet, HashSet};
use std::fmt::Display;

use tokenway_model::{Definition, Join, NodeIx};
use tokenway_script::Fault;

use super::Run;
use crate::state::Standing;
use crate::token::Step;
use crate::{Detail, Error, ErrorCode, EventKind, Migration, TokenIx};

struct Versions<'a> {
    old: &'a Definition,
    new: &'a Definition,
    migration: &'a Migration,
}

impl Versions<'_> {
    fn counterpart(&self, old: NodeIx) -> Option<NodeIx> {
        self.new.find(self.migration.new_id(&self.old[old].id))
    }

    fn refuse(&self, old: NodeIx, why: impl Display) -> Error {
        let message = format!("`{}` cannot be carried over to version {}: {why}", self.old[old].id, self.migration.to);
        Error::new(ErrorCode::Conflict, message)
    }
}

/// What the new version gives, unless the old one gives the same now. Then what was worked out earlier stays, since
/// variables and the clock may have moved on.
fn if_changed<T: PartialEq>(old: Result<T, Fault>, new: Result<T, Fault>) -> Result<Option<T>, Fault> {
    match (old, new) {
        (Ok(old), Ok(new)) if old == new => Ok(None),
        (Err(old), Err(new)) if old.to_string() == new.to_string() => Ok(None),
        (_, new) => new.map(Some),
    }
}

impl Run<'_> {
    pub fn migrate(
        &mut self,
        top: TokenIx,
        migration: &Migration,
        mut detail: Detail,
        force: bool,
    ) -> Result<(), Error> {
        let (catalog, old) = (self.context.catalog, self.definition(top));
        let target = catalog.version(&old.key, migration.to)?;
        if target == self.root[top].definition {
            return Err(Error::new(ErrorCode::Conflict, format!("it is already on version {}", migration.to)));
        }
        let versions = &Versions { old, new: &catalog[target], migration };

        self.drop_misfit_records(versions, top, force)?;
        let mut tokens = self.root.own_tokens(top);
        tokens.retain(|&ix| self.root[ix].armed().is_none());
        let mut listening = BTreeSet::new();
        let mut moves = Vec::new();
        for &ix in &tokens {
            let token = &self.root[ix];
            if token.state.standing() == Standing::Scope && self.is_listening(ix) {
                listening.insert(ix);
            }
            let place = if ix == top { (NodeIx(0), None) } else { versions.new_place(token)? };
            moves.push((ix, token.at_node(), place));
        }
        for &(ix, _, place) in &moves {
            self.root.update(ix, |token| {
                token.definition = target;
                (token.node, token.via) = place;
            });
        }
        self.root.catalog_size = catalog.size();
        self.root.watch_except(versions.new);
        self.root.note_first_title(versions.new, top);
        for &(ix, was_at, _) in &moves {
            match was_at {
                Some(_) if self.root[ix].as_record().is_some() => self.carry_record(ix),
                Some(was_at) => self.carry_work(versions, ix, was_at)?,
                None => self.add_variables(ix, &versions.new.top.variables),
            }
        }
        for &(ix, was_at, _) in &moves {
            if self.root[ix].as_record().is_none() {
                self.carry_triggers(versions, ix, was_at, listening.contains(&ix))?;
            }
        }

        self.add_first_viewers(top);
        self.effects.instances.push(self.root.record(catalog, top));
        self.announce_tasks(top);
        detail.values.splice(..0, migration.values());
        self.record_with(top, EventKind::InstanceMigrated, detail);
        self.release_joins(&tokens);
        self.suspect_deadlock(top);
        Ok(())
    }

    /// The store indexes a task's texts, its `except` and the title above it, even the title of a caller.
    fn announce_tasks(&mut self, top: TokenIx) {
        for ix in self.root.subtree(top) {
            if self.root[ix].task().is_some() {
                let wait = self.root[ix].wait();
                self.root.changed_waits.extend(wait);
            }
        }
    }

    /// Lets tokens through whose joins wait for less than they did.
    fn release_joins(&mut self, tokens: &[TokenIx]) {
        let mut still_waiting = HashSet::new();
        for &ix in tokens {
            let Some(token) = self.root.get(ix).filter(|token| token.state.standing() == Standing::Joining) else {
                continue;
            };
            let (scope, join, node) = (token.parent, token.node, self.node(ix));
            match node.join() {
                Some(Join::Inclusive) => self.recheck_inclusive_joins(scope, self.definition(ix), node.parent),
                Some(Join::Parallel) if still_waiting.contains(&(scope, join)) => {}
                Some(Join::Parallel) => match self.arrive_at_join(ix) {
                    Some(step) => self.queue.push_back((ix, step)),
                    None => {
                        still_waiting.insert((scope, join));
                    }
                },
                None => {
                    self.fire_join(ix, Vec::new());
                    self.queue.push_back((ix, Step::Leave));
                }
            }
        }
    }
}
