//! Keeps a root, and what one command adds to the history and the outbox, within `Limits::instance_bytes`.
//!
//! A step asks for room before it changes anything. One that frees as much as it adds always gets it, so a root that is
//! full, or was stored under a higher limit, can still shrink.

use tokenway_script::{Fault, Name, Value, byte_size, shorten};

use super::Run;
use crate::{Error, ErrorCode, TokenIx, size};

/// What is kept of an incident's message when there is no room for all of it.
const SHORT_MESSAGE: usize = 200;

impl Run<'_> {
    pub(super) fn too_large(&self) -> Fault {
        let limit = byte_size(self.context.limits.instance_bytes);
        Fault::Limit(format!("the instance would be larger than {limit}, which is the limit"))
    }

    /// Lets the engine hold a command back that grows large while others do. `pending` is not in the root yet.
    pub(super) fn announce_growth(&self, pending: usize) {
        self.context.host.make_room(self.root.size().saturating_sub(self.first_size) + self.effect_bytes + pending);
    }

    fn fits(&self, added: usize, freed: usize, limit: usize) -> bool {
        added <= freed || self.root.size() + (added - freed) <= limit
    }

    pub(super) fn check_room(&self, added: usize, freed: usize) -> Result<(), Fault> {
        if self.fits(added, freed, self.context.limits.instance_bytes) { Ok(()) } else { Err(self.too_large()) }
    }

    /// Asks for room to write these as `from` sees them. The step also frees `freed`.
    pub(super) fn check_writes(&self, from: TokenIx, writes: &[(Name, Value)], freed: usize) -> Result<(), Fault> {
        let added = size::of_variables(writes);
        // What they replace is looked up only if it matters.
        self.check_room(added, freed).or_else(|_| self.check_room(added, freed + self.replaced(from, writes)))
    }

    pub(super) fn replaced(&self, from: TokenIx, writes: &[(Name, Value)]) -> usize {
        let mut replaced = 0;
        for (name, _) in writes {
            if let Some((_, old)) = self.root.lookup(from, name) {
                replaced += size::of_variable(name, old);
            }
        }
        replaced
    }

    /// As `check_writes`, for a caller who can be told to give less.
    pub fn admit_writes(&self, from: TokenIx, writes: &[(Name, Value)], freed: usize) -> Result<(), Error> {
        self.check_writes(from, writes, freed).map_err(refusal)
    }

    /// What a message, signal or job brings is kept under an incident even if it passes the limit, but not without end.
    pub(super) fn can_keep(&self, added: usize, freed: usize) -> bool {
        let limit = self.context.limits.instance_bytes;
        self.fits(added, freed, limit.saturating_add(limit / 4))
    }

    pub fn admit_job_result(&self, ix: TokenIx, values: &[(Name, Value)]) -> Result<(), Error> {
        if self.can_keep(size::of_variables(values), self.root[ix].size) {
            return Ok(());
        }
        Err(refusal(self.too_large()))
    }

    /// An incident cannot be refused, so its message gives way.
    pub(super) fn fit_message(&self, message: String) -> String {
        if self.check_room(size::of_text(&message), 0).is_ok() { message } else { shorten(&message, SHORT_MESSAGE) }
    }
}

fn refusal(fault: Fault) -> Error {
    Error::new(ErrorCode::Limit, format!("the values are refused: {fault}"))
}
