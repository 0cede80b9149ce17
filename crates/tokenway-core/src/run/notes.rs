//! A node's `note`: what the history says when it completes.

use tokenway_script::{Name, Value, shorten};

use super::{Failure, Run};
use crate::{EventKind, TokenIx, find};

/// In characters. Every participant is sent the notes, and the history keeps them for good.
const LONGEST_NOTE: usize = 1000;

impl Run<'_> {
    /// The note of a token's node, unless it has none or it comes out empty. It sees the node's own variables, and behind
    /// them the `output` that is about to be written.
    pub(super) fn note(&self, ix: TokenIx, output: &[(Name, Value)]) -> Result<Option<Box<str>>, Failure> {
        let Some(note) = &self.node(ix).note else { return Ok(None) };
        let around = self.reader(ix);
        let read = |name: &str| {
            let own = find(&self.root[ix].variables, name).or_else(|| find(output, name));
            own.cloned().or_else(|| around(name))
        };
        let text = note.evaluate(&self.setting, &read).map_err(|fault| Failure::from(fault).at("`note`"))?.to_string();
        let text = text.trim();
        Ok(if text.is_empty() { None } else { Some(shorten(text, LONGEST_NOTE).into()) })
    }

    /// Adds the operator's reason to the event that has just been recorded.
    pub fn give_reason(&mut self, reason: Option<&str>) {
        if let (Some(reason), Some(entry)) = (reason, self.effects.history.last_mut()) {
            entry.detail.get_or_insert_default().reason = Some(reason.into());
        }
    }

    pub(super) fn record_completion(&mut self, ix: TokenIx, note: Option<Box<str>>) {
        let mut detail = self.submitted.take();
        if note.is_some() {
            detail.get_or_insert_default().note = note;
        }
        self.record(ix, EventKind::NodeCompleted, detail);
    }
}
