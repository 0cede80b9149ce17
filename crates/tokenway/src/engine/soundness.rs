//! The soundness search for `migrate` and `move`.

use std::cell::RefCell;
use std::collections::HashMap;
use std::fmt;
use std::rc::Rc;

use tokenway_check::MarkingSearch;
use tokenway_core::{Catalog, DefIx, Judge};
use tokenway_model::{Marking, Risk};

/// The tokens in the markings that are remembered for one version. Past that they are all forgotten.
const MOST_TOKENS: usize = 1_000_000;

/// Searches each distinct marking of a batch once.
#[derive(Default)]
pub(super) struct Verdicts(RefCell<HashMap<DefIx, Version>>);

struct Version {
    search: MarkingSearch,
    found: HashMap<Marking, Rc<[Risk]>>,
    tokens: usize,
}

impl Judge for Verdicts {
    fn risks(&self, catalog: &Catalog, definition: DefIx, marking: &Marking) -> Rc<[Risk]> {
        let mut versions = self.0.borrow_mut();
        let version = versions.entry(definition).or_insert_with(|| Version {
            search: MarkingSearch::new(&catalog.deployed(definition).source, &catalog[definition]),
            found: HashMap::new(),
            tokens: 0,
        });
        if let Some(risks) = version.found.get(marking) {
            return Rc::clone(risks);
        }
        if version.tokens > MOST_TOKENS {
            version.found.clear();
            version.tokens = 0;
        }
        let risks: Rc<[Risk]> = version.search.risks(&catalog[definition], marking).into();
        version.tokens += marking.tokens.len();
        version.found.insert(marking.clone(), Rc::clone(&risks));
        risks
    }
}

impl fmt::Debug for Verdicts {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Verdicts").finish_non_exhaustive()
    }
}
