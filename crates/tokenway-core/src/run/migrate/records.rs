//! The records of completed activities across a migration.

use super::Versions;
use crate::run::Run;
use crate::state::Standing;
use crate::{Error, Token, TokenIx, find};

impl Versions<'_> {
    /// Why a record, or one that is being undone, would not mean the same in the new version.
    pub(super) fn record_misfit(&self, token: &Token) -> Option<&'static str> {
        let Some(ix) = self.counterpart(token.node) else {
            return Some("that version has no such node");
        };
        let (old, new) = (&self.old[token.node], &self.new[ix]);
        if old.parent.map(|parent| self.counterpart(parent)) != new.parent.map(Some) {
            return Some("there it is in another scope");
        }
        let (Some(was), Some(is)) = (&old.activity.compensation, &new.activity.compensation) else {
            return Some("there it has no compensation");
        };
        let has_begun = token.state.standing() == Standing::Undoing;
        if was.is_replaced != is.is_replaced || (has_begun && was.entry.is_some() != is.entry.is_some()) {
            return Some("there it is undone in another way");
        }
        None
    }
}

impl Run<'_> {
    /// A record with no place in the new version would never be undone, so only force drops it.
    pub(super) fn drop_misfit_records(&mut self, versions: &Versions, top: TokenIx, force: bool) -> Result<(), Error> {
        for ix in self.root.own_tokens(top) {
            let Some(token) = self.root.get(ix).filter(|token| token.as_record().is_some()) else { continue };
            let Some(why) = versions.record_misfit(token) else { continue };
            if token.state.standing() == Standing::Undoing {
                return Err(versions.refuse(token.node, format!("it is being undone, and {why}")));
            }
            if !force {
                let why = format!("it has completed and can still be undone, but {why}; forcing gives that up");
                return Err(versions.refuse(token.node, why));
            }
            self.drop_record(ix);
        }
        Ok(())
    }

    /// A handler must not add to an old copy of what it has begun to write.
    pub(super) fn carry_record(&mut self, ix: TokenIx) {
        let (Some(compensation), Some(record)) = (&self.node(ix).activity.compensation, self.root[ix].as_record())
        else {
            return;
        };
        let own = record.own as usize;
        for name in &compensation.written {
            let token = &self.root[ix];
            let is_copy = find(token.variables.get(own..).unwrap_or_default(), name).is_some();
            if is_copy && self.root.lookup(token.parent, name).is_some() {
                let past = find(&token.variables, name).filter(|_| compensation.for_input.contains(name)).cloned();
                self.root.forget(ix, name);
                if let Some(past) = past {
                    self.root.declare(ix, &crate::run::compensation::past_name(name), past);
                }
            }
        }
    }
}
