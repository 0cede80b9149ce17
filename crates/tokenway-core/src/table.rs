//! A map whose keys only rise: ordered like a B-tree, but as small as a vector.

use crate::TokenIx;

#[derive(Debug)]
pub struct Table<T> {
    /// Sorted by key. Removal leaves a gap, and gaps are closed once they are the majority.
    rows: Vec<(TokenIx, Option<T>)>,
    len: usize,
}

impl<T> Table<T> {
    pub fn new() -> Self {
        // Most instances wait with one token.
        Self { rows: Vec::with_capacity(2), len: 0 }
    }

    /// The key must be above all earlier ones.
    pub fn push(&mut self, key: TokenIx, value: T) {
        self.rows.push((key, Some(value)));
        self.len += 1;
    }

    fn position(&self, key: TokenIx) -> Option<usize> {
        // Until a gap is closed, a key says where its row is; and afterwards that still holds from the end.
        let from_end = |(last, _): &(TokenIx, _)| (self.rows.len() - 1).checked_sub(last.checked_sub(key)? as usize);
        let is_there = |&position: &usize| self.rows.get(position).is_some_and(|row| row.0 == key);
        let guess = Some((key as usize).wrapping_sub(1))
            .filter(is_there)
            .or_else(|| self.rows.last().and_then(from_end).filter(is_there));
        guess.or_else(|| self.rows.binary_search_by_key(&key, |row| row.0).ok())
    }

    pub fn get(&self, key: TokenIx) -> Option<&T> {
        self.rows[self.position(key)?].1.as_ref()
    }

    pub fn get_mut(&mut self, key: TokenIx) -> Option<&mut T> {
        let position = self.position(key)?;
        self.rows[position].1.as_mut()
    }

    pub fn remove(&mut self, key: TokenIx) -> Option<T> {
        let position = self.position(key)?;
        let removed = self.rows[position].1.take()?;
        self.len -= 1;
        if self.rows.len() > 2 * self.len {
            self.rows.retain(|row| row.1.is_some());
        }
        Some(removed)
    }

    pub fn iter(&self) -> impl Iterator<Item = (TokenIx, &T)> {
        self.rows.iter().filter_map(|(key, value)| Some((*key, value.as_ref()?)))
    }
}
