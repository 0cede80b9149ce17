//! Who is at the terminal: the names met so far, and the names to offer next.

use std::collections::{HashMap, HashSet};

use tokenway::{Directory, Error, Roster};

use super::terminal::{Prompt, Stop, Terminal};
use crate::output::inline;

const DEFAULT_NAMES: [&str; 8] = ["anna", "boris", "vera", "dmitri", "elena", "felix", "greta", "hugo"];

/// The directory of a play that was given none.
pub struct Anyone;

impl Directory for Anyone {
    fn groups(&self, _user: &str) -> Vec<String> {
        Vec::new()
    }

    fn members(&self, _group: &str) -> Vec<String> {
        Vec::new()
    }

    fn is_member(&self, _user: &str, _group: &str) -> bool {
        true
    }
}

pub struct People {
    roster: Option<Roster>,
    met: HashSet<String>,
    last_in_role: HashMap<String, String>,
}

impl People {
    pub fn new(roster: Option<Roster>) -> Self {
        Self { roster, met: HashSet::new(), last_in_role: HashMap::new() }
    }

    pub fn is_open(&self) -> bool {
        self.roster.is_none()
    }

    pub fn meet(&mut self, user: &str) {
        self.met.insert(user.to_owned());
    }

    pub fn shown(&self, user: &str) -> String {
        match self.roster.as_ref().and_then(|roster| roster.display_name(user)) {
            Some(name) if name.to_lowercase() != user.to_lowercase() => inline(format!("{name} ({user})")),
            _ => inline(user),
        }
    }

    /// `None` where any name will do.
    pub fn members(&self, group: Option<&str>) -> Option<Vec<String>> {
        let roster = self.roster.as_ref()?;
        match group {
            Some(group) => Some(roster.members(group)),
            None if roster.is_closed() => Some(roster.user_ids().into_iter().map(str::to_owned).collect()),
            None => None,
        }
    }

    pub fn hint(&self, group: Option<&str>) -> Option<String> {
        const SHOWN: usize = 8;
        let (members, group) = (self.members(group)?, group.unwrap_or("users"));
        let more = if members.len() > SHOWN { ", …" } else { "" };
        let names = if members.is_empty() { "nobody".into() } else { members[..members.len().min(SHOWN)].join(", ") };
        Some(format!("{group}: {names}{more}"))
    }

    /// A name that is not `taken`, and if possible of someone who has no part yet.
    pub fn suggest(&self, group: Option<&str>, taken: &[String]) -> Option<String> {
        self.candidates(group).find(|name| !taken.contains(name))
    }

    fn candidates(&self, group: Option<&str>) -> Box<dyn Iterator<Item = String> + '_> {
        match self.members(group) {
            Some(mut members) => {
                members.sort_by_key(|name| self.met.contains(name));
                Box::new(members.into_iter())
            }
            None => {
                let numbered = (DEFAULT_NAMES.len() + 1..).map(|number| format!("user{number}"));
                Box::new(
                    DEFAULT_NAMES.map(String::from).into_iter().chain(numbered).filter(|it| !self.met.contains(it)),
                )
            }
        }
    }

    /// Asks until `admit` takes a name, and offers someone who already has a part. `None` if it takes nobody known.
    pub fn choose_anyone(
        &mut self,
        terminal: &Terminal,
        question: &str,
        admit: &dyn Fn(&str) -> Result<(), Error>,
    ) -> Result<Option<String>, Stop> {
        let mut known: Vec<String> = self.met.iter().cloned().collect();
        known.sort();
        match &self.roster {
            Some(roster) => known.extend(roster.user_ids().into_iter().map(str::to_owned)),
            None => known.extend(self.candidates(None).next()),
        }
        let Some(offered) = known.into_iter().find(|name| admit(name).is_ok()) else { return Ok(None) };
        // No role has this name.
        self.last_in_role.insert(String::new(), offered);
        self.choose(terminal, question, "", None, admit)
    }

    /// Asks until `admit` takes a name. `None` if it takes nobody in the directory's group.
    ///
    /// `admit` is also tried on names to offer, and its last call is for the chosen one.
    pub fn choose(
        &mut self,
        terminal: &Terminal,
        question: &str,
        role: &str,
        group: Option<&str>,
        admit: &dyn Fn(&str) -> Result<(), Error>,
    ) -> Result<Option<String>, Stop> {
        const INVENTED: usize = 100;
        let members = self.members(group).map(|members| members.len());
        let candidates = self.candidates(group).take(members.unwrap_or(INVENTED));
        let offered =
            self.last_in_role.get(role).cloned().into_iter().chain(candidates).find(|name| admit(name).is_ok());
        if offered.is_none() && members.is_some() {
            return Ok(None);
        }
        let offered = offered.unwrap_or_default();
        let prompt = Prompt::new(question).hint(self.hint(group).unwrap_or_default()).default(&offered);
        loop {
            let answer = terminal.ask(&prompt)?;
            let name = if answer.is_empty() { offered.clone() } else { answer };
            match admit(&name) {
                Ok(()) => {
                    self.meet(&name);
                    self.last_in_role.insert(role.to_owned(), name.clone());
                    return Ok(Some(name));
                }
                Err(error) => terminal.problem(error.message()),
            }
        }
    }
}
