//! The lists that a condition derives from the tallied one, each brought up to date when it is next asked for.

use crate::Value;
use crate::run::Outcome;

use super::methods::unsupported;

/// A condition whose captured variables keep changing would derive new lists without end.
const MOST_LISTS: usize = 32;

/// How a list is derived from its source. The same recipe on the same item always gives the same.
#[derive(Debug, PartialEq)]
pub(super) struct Recipe {
    pub source: usize,
    pub method: &'static str,
    /// The closure's name and captured values, or the item looked for, as JSON. That tells `2` from `2.0`.
    pub argument: String,
}

/// It keeps each item at its place in the whole list, with gaps for those filtered out.
#[derive(Debug, Default)]
pub(super) struct List {
    places: Vec<Option<Value>>,
    pub len: usize,
    sum: i128,
    magnitude: u128,
    non_integers: usize,
    /// How many of the changes it has seen.
    seen: usize,
}

impl List {
    fn put(&mut self, place: usize, item: Option<Value>) {
        if let Some(old) = self.places[place].take() {
            self.len -= 1;
            match old.as_i64() {
                Some(number) => {
                    self.sum -= i128::from(number);
                    self.magnitude -= u128::from(number.unsigned_abs());
                }
                None => self.non_integers -= 1,
            }
        }
        let Some(item) = item else { return };
        self.len += 1;
        match item.as_i64() {
            Some(number) => {
                self.sum += i128::from(number);
                self.magnitude += u128::from(number.unsigned_abs());
            }
            None => self.non_integers += 1,
        }
        self.places[place] = Some(item);
    }

    /// Only where the order of adding cannot matter: no rounding, and no overflow on the way.
    pub fn sum(&self) -> Option<i64> {
        if self.non_integers > 0 || i64::try_from(self.magnitude).is_err() {
            return None;
        }
        i64::try_from(self.sum).ok()
    }

    /// Its items by place, if it has no gaps.
    pub fn without_gaps(&self) -> Option<&[Option<Value>]> {
        if self.len == self.places.len() { Some(&self.places) } else { None }
    }
}

#[derive(Debug)]
pub(super) struct Lists {
    /// The whole list, and then one for each recipe.
    lists: Vec<List>,
    recipes: Vec<Recipe>,
    /// The places that have been set, in order.
    changes: Vec<usize>,
    /// The size of all that closures have given.
    pub derived_bytes: usize,
}

impl Lists {
    pub const WHOLE: usize = 0;

    pub fn new(items: &[Value]) -> Lists {
        let mut whole = List { places: vec![None; items.len()], ..List::default() };
        for (place, item) in items.iter().enumerate() {
            whole.put(place, Some(item.clone()));
        }
        Lists { lists: vec![whole], recipes: Vec::new(), changes: Vec::new(), derived_bytes: 0 }
    }

    pub fn get(&self, list: usize) -> &List {
        &self.lists[list]
    }

    pub fn set(&mut self, place: usize, item: Value) {
        self.lists[Self::WHOLE].put(place, Some(item));
        self.changes.push(place);
    }

    /// After an error, which may have left a list half done.
    pub fn forget(&mut self) {
        self.lists.truncate(1);
        self.recipes.clear();
        self.derived_bytes = 0;
    }

    /// The list for a recipe, up to date. Its source is so already, having been asked for in the same test.
    pub fn derive(
        &mut self,
        recipe: Recipe,
        mut apply: impl FnMut(&Value) -> Outcome<Option<Value>>,
    ) -> Outcome<usize> {
        let source = recipe.source;
        let (list, outdated) = match self.recipes.iter().position(|known| *known == recipe) {
            Some(known) => (known + 1, self.changes[self.lists[known + 1].seen..].to_vec()),
            None if self.recipes.len() == MOST_LISTS => return unsupported(),
            None => {
                let length = self.lists[Self::WHOLE].places.len();
                self.recipes.push(recipe);
                self.lists.push(List { places: vec![None; length], ..List::default() });
                (self.recipes.len(), (0..length).collect())
            }
        };
        for place in outdated {
            let item = match &self.lists[source].places[place] {
                Some(item) => apply(item)?,
                None => None,
            };
            self.lists[list].put(place, item);
        }
        self.lists[list].seen = self.changes.len();
        Ok(list)
    }
}
