//! Taking back writes to variables, for the one command that must write before it knows whether it is refused.

use std::collections::BTreeMap;

use super::{Change, Root};
use crate::{TokenIx, Variables, size};

pub(crate) struct Checkpoint {
    journal_length: usize,
    variables: BTreeMap<TokenIx, Variables>,
}

impl Checkpoint {
    pub fn new(root: &Root) -> Self {
        Self { journal_length: root.journal.as_ref().map_or(0, Vec::len), variables: BTreeMap::new() }
    }

    /// Call it before this token's variables are written.
    pub fn save(&mut self, root: &Root, ix: TokenIx) {
        self.variables.entry(ix).or_insert_with(|| root[ix].variables.clone());
    }

    pub fn restore(self, root: &mut Root) {
        for (ix, saved) in self.variables {
            let added = size::of_variables(&saved);
            let put_back =
                |token: &mut crate::Token| size::of_variables(&std::mem::replace(&mut token.variables, saved));
            root.edit_part(ix, || Change::Token(ix), added, put_back);
        }
        root.forget_due_conditions();
        if let Some(journal) = &mut root.journal {
            journal.truncate(self.journal_length);
        }
    }
}
