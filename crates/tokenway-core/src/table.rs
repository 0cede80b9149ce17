//! A map by token index. Indexes only rise, so it is ordered like a B-tree, but as small as a vector.

use crate::TokenIx;

#[derive(Debug, Clone)]
pub struct Table<T> {
    /// Sorted by index. Removal leaves a gap, and gaps are closed once they are the majority.
    rows: Vec<(TokenIx, Option<T>)>,
    len: usize,
}

impl<T> Table<T> {
    pub fn new() -> Self {
        // Most instances wait with one token.
        Self { rows: Vec::with_capacity(2), len: 0 }
    }

    /// The index must be above all earlier ones.
    pub fn push(&mut self, ix: TokenIx, value: T) {
        self.rows.push((ix, Some(value)));
        self.len += 1;
    }

    #[inline]
    fn position(&self, ix: TokenIx) -> Option<usize> {
        // Until a gap is closed, an index says where its row is.
        let from_start = (ix as usize).wrapping_sub(1);
        if self.is_at(ix, from_start) {
            return Some(from_start);
        }
        self.position_after_closing(ix)
    }

    fn position_after_closing(&self, ix: TokenIx) -> Option<usize> {
        // The newest rows are still where their index says, counted from the end.
        let (last, _) = self.rows.last()?;
        let from_end = (self.rows.len() - 1).wrapping_sub(last.checked_sub(ix)? as usize);
        if self.is_at(ix, from_end) {
            return Some(from_end);
        }
        self.rows.binary_search_by_key(&ix, |row| row.0).ok()
    }

    fn is_at(&self, ix: TokenIx, position: usize) -> bool {
        self.rows.get(position).is_some_and(|row| row.0 == ix)
    }

    #[inline]
    pub fn get(&self, ix: TokenIx) -> Option<&T> {
        self.rows[self.position(ix)?].1.as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, ix: TokenIx) -> Option<&mut T> {
        let position = self.position(ix)?;
        self.rows[position].1.as_mut()
    }

    pub fn remove(&mut self, ix: TokenIx) -> Option<T> {
        let position = self.position(ix)?;
        let removed = self.rows[position].1.take()?;
        self.len -= 1;
        if self.rows.len() > 2 * self.len {
            self.rows.retain(|row| row.1.is_some());
        }
        Some(removed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TokenIx, &T)> {
        self.rows.iter().filter_map(|(ix, value)| Some((*ix, value.as_ref()?)))
    }
}
