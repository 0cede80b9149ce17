//! Every version of every process and decision, in order of deployment. It only grows.

use std::collections::BTreeMap;
use std::ops::Index;
use std::sync::{Arc, OnceLock};

use tokenway_model::{Definition, Diagnostic, Source, compile_stored};
use tokenway_script::{Name, Timestamp, nearest};

use crate::{Error, ErrorCode};

/// Stored before a decision's key. No process's key has a colon, so the two kinds share one list and never meet.
const DECISION_MARK: &str = "decision:";

/// A place in the catalog. It is only handed out for a definition that has compiled.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct DefIx(u32);

#[derive(Debug)]
pub struct Deployed {
    pub key: Name,
    pub version: u32,
    pub source: Source,
    /// Timer starts count from here.
    pub at: Timestamp,
    /// Compiled on first use, so that opening a database with many versions is quick.
    compiled: OnceLock<Result<Definition, Vec<Diagnostic>>>,
}

impl Deployed {
    pub fn new(key: Name, version: u32, source: Source, at: Timestamp) -> Self {
        Self { key, version, source, at, compiled: OnceLock::new() }
    }

    /// The core only holds a decision's source, for its [`Decider`](crate::Decider) to read.
    pub fn of_decision(key: &str, version: u32, source: Source, at: Timestamp) -> Self {
        Self::new(format!("{DECISION_MARK}{key}").into(), version, source, at)
    }

    /// Saves compiling again what deploying has just compiled.
    pub fn supply(&self, definition: Definition) {
        self.compiled.get_or_init(|| Ok(definition));
    }

    #[inline]
    fn definition(&self) -> Result<&Definition, &Vec<Diagnostic>> {
        self.compiled.get_or_init(|| compile_stored(&self.source)).as_ref()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    deployed: Vec<Arc<Deployed>>,
    /// For each key, the places of its versions, oldest first.
    versions: BTreeMap<Name, Vec<u32>>,
    /// The same for decisions.
    decisions: BTreeMap<Name, Vec<u32>>,
}

impl Catalog {
    /// How many versions have been deployed. A root instance remembers it, to call the versions of its day.
    pub fn size(&self) -> u32 {
        self.deployed.len() as u32
    }

    pub fn push(&mut self, deployed: Arc<Deployed>) {
        let place = self.size();
        match deployed.key.strip_prefix(DECISION_MARK) {
            Some(key) => self.decisions.entry(key.into()).or_default().push(place),
            None => self.versions.entry(deployed.key.clone()).or_default().push(place),
        }
        self.deployed.push(deployed);
    }

    pub fn decision_keys(&self) -> impl Iterator<Item = &str> {
        self.decisions.keys().map(|key| &**key)
    }

    /// One version of a decision, or else its latest.
    pub fn decision(&self, key: &str, version: Option<u32>) -> Option<&Deployed> {
        let places = self.decisions.get(key)?;
        let place = version.map_or(places.last(), |version| places.get((version as usize).wrapping_sub(1)))?;
        Some(&self.deployed[*place as usize])
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.versions.keys().map(|key| &**key)
    }

    #[inline]
    pub fn deployed(&self, ix: DefIx) -> &Deployed {
        &self.deployed[ix.0 as usize]
    }

    /// The latest version, without compiling it.
    pub fn newest(&self, key: &str) -> Option<&Deployed> {
        Some(&self.deployed[*self.versions.get(key)?.last()? as usize])
    }

    pub fn latest(&self, key: &str) -> Result<DefIx, Error> {
        self.latest_as_of(key, self.size())
    }

    /// The latest version when the catalog had that size, or else the latest now: deploying a process
    /// that was missing must be enough to mend a call to it.
    pub fn latest_as_of(&self, key: &str, size: u32) -> Result<DefIx, Error> {
        let places = self.places(key)?;
        self.compiled(key, places.iter().rfind(|&&place| place < size).or(places.last()))
    }

    pub fn version(&self, key: &str, version: u32) -> Result<DefIx, Error> {
        self.compiled(key, self.places(key)?.get((version as usize).wrapping_sub(1)))
    }

    /// Each version that compiles, newest first.
    pub fn versions(&self, key: &str) -> impl Iterator<Item = &Definition> {
        let places = self.versions.get(key).into_iter().flatten().rev();
        places.filter_map(|&place| self.deployed[place as usize].definition().ok())
    }

    fn places(&self, key: &str) -> Result<&[u32], Error> {
        self.versions.get(key).map(Vec::as_slice).ok_or_else(|| {
            let hint = nearest(key, self.keys()).map(|near| format!("; did you mean `{near}`?")).unwrap_or_default();
            Error::new(ErrorCode::NotFound, format!("no process `{key}` is deployed{hint}"))
        })
    }

    fn compiled(&self, key: &str, place: Option<&u32>) -> Result<DefIx, Error> {
        let &place = place.ok_or_else(|| Error::new(ErrorCode::NotFound, format!("`{key}` has no such version")))?;
        self.deployed[place as usize].definition().map_err(Vec::clone)?;
        Ok(DefIx(place))
    }
}

impl Index<DefIx> for Catalog {
    type Output = Definition;

    #[inline]
    fn index(&self, ix: DefIx) -> &Definition {
        self.deployed(ix).definition().expect("a DefIx is only given for what has compiled")
    }
}
