//! Finding people by what is typed.

use std::collections::HashMap;

use tokenway::{Engine, Member};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// Everyone whom a user field may name.
#[derive(Default)]
pub(crate) struct People {
    /// In order of id.
    all: Vec<Member>,
    /// The places of those who have each name, in lower case.
    by_name: HashMap<String, Vec<usize>>,
}

impl People {
    pub fn load(engine: &Engine) -> tokenway::Result<Self> {
        let all = engine.people()?;
        let mut by_name: HashMap<String, Vec<usize>> = HashMap::with_capacity(all.len());
        for (place, person) in all.iter().enumerate() {
            by_name.entry(lower_case(&person.name)).or_default().push(place);
        }
        Ok(Self { all, by_name })
    }

    fn get(&self, id: &str) -> Option<&Member> {
        self.all.binary_search_by(|person| person.id.as_str().cmp(id)).ok().map(|place| &self.all[place])
    }

    /// The id of the one person whom the text means: by id, by name, or as `Name (id)`. A refusal continues the
    /// field's label.
    pub fn resolve(&self, text: &str) -> Result<&str, String> {
        let text = text.trim();
        if let Some(person) = self.get(text).or_else(|| self.by_name_and_id(text)) {
            return Ok(&person.id);
        }
        match self.by_name.get(&lower_case(text)).map(Vec::as_slice) {
            Some([only]) => Ok(&self.all[*only].id),
            Some(several @ [first, ..]) => Err(format!(
                "is the name of {} people. Say which, as in {}",
                several.len(),
                name_and_id(&self.all[*first])
            )),
            _ => Err("names nobody who is known here. Give a person's whole name, or their user id".to_owned()),
        }
    }

    fn by_name_and_id(&self, text: &str) -> Option<&Member> {
        // The name and the id may have brackets of their own.
        let inner = text.strip_suffix(')')?;
        inner.match_indices(" (").find_map(|(at, mark)| {
            self.get(&inner[at + mark.len()..]).filter(|person| lower_case(&person.name) == lower_case(&inner[..at]))
        })
    }

    /// What an input holds for a user: their name, and their id too if the name alone would not lead back to them.
    pub fn label(&self, id: &str) -> String {
        let Some(person) = self.get(id) else { return id.to_owned() };
        if self.resolve(&person.name) == Ok(id) { person.name.clone() } else { name_and_id(person) }
    }

    pub(super) fn all(&self) -> &[Member] {
        &self.all
    }
}

fn name_and_id(person: &Member) -> String {
    format!("{} ({})", person.name, person.id)
}

/// Those whose name or id has every word of the text, best first. Case and accents do not count.
pub(crate) fn search<'a>(people: &'a [Member], text: &str) -> Vec<&'a Member> {
    const MOST_WORDS: usize = 10;
    let text = without_accents(text);
    let words: Vec<&str> = text.split([' ', '(', ')']).filter(|word| !word.is_empty()).take(MOST_WORDS).collect();
    let mut found = Vec::new();
    for person in people {
        let (name, id) = (without_accents(&person.name), without_accents(&person.id));
        if !words.iter().all(|word| name.contains(word) || id.contains(word)) {
            continue;
        }
        let rank = if name == text || id == text {
            0
        } else if name.starts_with(&text) {
            1
        } else if words.iter().all(|word| name.split([' ', '-']).any(|part| part.starts_with(word))) {
            2
        } else {
            3
        };
        found.push((rank, name, person));
    }
    found.sort_by(|a, b| (a.0, &a.1).cmp(&(b.0, &b.1)));
    found.into_iter().map(|(_, _, person)| person).collect()
}

fn lower_case(text: &str) -> String {
    let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
    // Through upper case, so that ß meets SS.
    if text.is_ascii() { text.to_ascii_lowercase() } else { text.to_uppercase().to_lowercase().nfkc().collect() }
}

fn without_accents(text: &str) -> String {
    let text = lower_case(text);
    if text.is_ascii() { text } else { text.nfd().filter(|letter| !is_combining_mark(*letter)).collect() }
}
