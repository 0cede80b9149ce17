//! An ordered set for a root's indexes. Most roots have a few tokens, for which a vector is smaller and quicker than a
//! B-tree. Some have very many, and a change must not cost more there.

use std::collections::{BTreeSet, btree_set};
use std::slice;

/// The most items that are kept in a vector.
const FEW: usize = 32;

#[derive(Debug, Clone)]
pub(crate) enum SortedSet<T> {
    Few(Vec<T>),
    Many(BTreeSet<T>),
}

impl<T: Ord + Copy> SortedSet<T> {
    pub fn new() -> Self {
        Self::Few(Vec::new())
    }

    pub fn insert(&mut self, item: T) {
        match self {
            Self::Few(items) if items.len() == FEW => *self = Self::Many(items.drain(..).chain([item]).collect()),
            // New tokens and new ids mostly come last.
            Self::Few(items) if items.last().is_none_or(|last| *last < item) => items.push(item),
            Self::Few(items) => {
                if let Err(place) = items.binary_search(&item) {
                    items.insert(place, item);
                }
            }
            Self::Many(items) => {
                items.insert(item);
            }
        }
    }

    pub fn remove(&mut self, item: &T) {
        match self {
            Self::Few(items) => items.retain(|found| found != item),
            Self::Many(items) => {
                items.remove(item);
            }
        }
    }

    /// The items from `from` up to but without `to`, which must not be less.
    pub fn range(&self, from: T, to: T) -> Range<'_, T> {
        match self {
            Self::Few(items) => {
                let rest = &items[items.iter().take_while(|item| **item < from).count()..];
                Range::Few(rest[..rest.iter().take_while(|item| **item < to).count()].iter())
            }
            Self::Many(items) => Range::Many(items.range(from..to)),
        }
    }

    pub fn iter(&self) -> Range<'_, T> {
        match self {
            Self::Few(items) => Range::Few(items.iter()),
            Self::Many(items) => Range::Many(items.range(..)),
        }
    }
}

pub(crate) enum Range<'a, T> {
    Few(slice::Iter<'a, T>),
    Many(btree_set::Range<'a, T>),
}

impl<T: Copy> Iterator for Range<'_, T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        match self {
            Self::Few(items) => items.next().copied(),
            Self::Many(items) => items.next().copied(),
        }
    }
}

impl<T: Copy> DoubleEndedIterator for Range<'_, T> {
    fn next_back(&mut self) -> Option<T> {
        match self {
            Self::Few(items) => items.next_back().copied(),
            Self::Many(items) => items.next_back().copied(),
        }
    }
}

#[test]
fn it_agrees_with_a_b_tree_while_small_and_once_large() {
    let (mut set, mut expected) = (SortedSet::new(), BTreeSet::new());
    for step in 0..400_u32 {
        // It goes over a widening span in a scattered order, so that items repeat.
        let item = step * 37 % (5 + step / 3);
        if step % 3 == 2 {
            set.remove(&item);
            expected.remove(&item);
        } else {
            set.insert(item);
            expected.insert(item);
        }
        assert!(set.iter().eq(expected.iter().copied()));
        assert!(set.range(item / 2, item).rev().eq(expected.range(item / 2..item).rev().copied()));
    }
    assert!(matches!(set, SortedSet::Many(_)));
}
