//! Searching in any letter case and alphabet. Databases disagree on letter case, so they only see folded text.

use tokenway_core::{Error, ErrorCode};
use unicode_normalization::UnicodeNormalization;

use crate::errors::Result;

/// In characters.
const LONGEST_SEARCH: usize = 200;

/// The words to look for, folded. Without any, everything matches.
#[derive(Debug, Clone, Default)]
pub(crate) struct Search {
    pub words: Vec<String>,
}

impl Search {
    pub fn new(text: &str) -> Result<Self> {
        if text.chars().count() > LONGEST_SEARCH {
            let message = format!("a search may have at most {LONGEST_SEARCH} characters");
            return Err(Error::new(ErrorCode::InvalidInput, message));
        }
        Ok(Self { words: fold([text]).split_whitespace().map(str::to_owned).collect() })
    }

    pub fn matches<'a>(&self, texts: impl IntoIterator<Item = &'a str>) -> bool {
        if self.words.is_empty() {
            return true;
        }
        let folded = fold(texts);
        self.words.iter().all(|word| folded.contains(word))
    }
}

/// The texts in one letter case, each followed by a space. The index holds this, so it is a released format.
pub(crate) fn fold<'a>(texts: impl IntoIterator<Item = &'a str>) -> String {
    let mut folded = String::new();
    for text in texts {
        // By way of capitals, so that ẞ, ß and ss meet, and so do σ and ς.
        let capitals = text.nfkd().flat_map(char::to_lowercase).flat_map(char::to_uppercase);
        let letters = capitals.flat_map(char::to_lowercase).filter(|&letter| !is_accent(letter));
        // PostgreSQL refuses NUL.
        folded.extend(letters.map(|letter| if letter.is_control() { ' ' } else { letter }).nfc());
        folded.push(' ');
    }
    folded
}

/// The marks that come and go with letter case: Greek capitals drop the acute, and İ leaves its dot behind.
fn is_accent(letter: char) -> bool {
    matches!(letter, '\u{301}' | '\u{307}')
}
