//! Works out a root's indexes again from its tokens alone, so that the simulation can tell if one has drifted.

use std::collections::{BTreeMap, BTreeSet};

use super::{IndexEntry, Root, wait_entry};
use crate::{TokenIx, Wait, size};

impl Root {
    /// Every open wait, from the tokens and not from the index.
    pub fn recount_waits(&self) -> Vec<Wait> {
        self.tokens().filter_map(|(_, token)| token.wait()).collect()
    }

    /// The name of the first index that differs from a recount.
    pub fn drifted_index(&self) -> Option<&'static str> {
        let mut children = BTreeSet::new();
        let mut waits = BTreeSet::new();
        let mut innermost = 0;
        let mut advancing: BTreeMap<TokenIx, u32> = BTreeMap::new();
        for (ix, token) in self.tokens() {
            let entry = IndexEntry::of(token);
            if let Some((parent, place)) = entry.link {
                children.insert((parent, place, ix));
            }
            if let Some(wait) = entry.wait {
                waits.insert(wait_entry(&wait, ix));
            }
            innermost += usize::from(entry.innermost);
            *advancing.entry(token.instance).or_default() += u32::from(entry.can_advance);
        }
        if !self.children.iter().eq(children) {
            return Some("children");
        }
        if !self.waits.iter().eq(waits) {
            return Some("waits");
        }
        if innermost != self.innermost {
            return Some("innermost");
        }
        if self.size != self.tokens().map(|(_, token)| token.size).sum::<usize>() {
            return Some("size");
        }
        for (ix, token) in self.tokens() {
            if token.size != size::of_token(token) {
                return Some("token size");
            }
            if token.held as usize != self.held(ix).count() {
                return Some("held");
            }
            if token.armed as usize != self.triggers(ix).count() {
                return Some("armed");
            }
            if token.as_instance().is_some_and(|instance| instance.advancing != advancing[&ix]) {
                return Some("advancing");
            }
        }
        None
    }
}
