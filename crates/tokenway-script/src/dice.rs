//! The random numbers of one instance.
//!
//! A stored instance must throw the same dice after an upgrade, so only ChaCha's raw stream comes from a library.
//! How a seed becomes a key, and the stream a number in a range, is written here and pinned by a test.

use std::sync::Arc;

use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha12Rng;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

/// Replaces the dice: given both ends of a range, it returns a number within it, or `None` once it has run out.
pub type RandomSource = Arc<dyn Fn(i64, i64) -> Option<i64> + Send + Sync>;

/// A ChaCha key and a position in its stream, stored as the text `KEY:POSITION`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dice {
    key: [u8; 32],
    /// How many 64-bit words have been drawn.
    drawn: u64,
}

impl Dice {
    pub fn from_seed(seed: u64) -> Dice {
        let mut key = [0; 32];
        key[..8].copy_from_slice(&seed.to_le_bytes());
        Dice::from_key(key)
    }

    pub fn from_key(key: [u8; 32]) -> Dice {
        Dice { key, drawn: 0 }
    }

    /// A number from `low` to `high`, both included, each as likely as any other.
    pub(crate) fn throw(&mut self, low: i64, high: i64) -> i64 {
        let mut stream = ChaCha12Rng::from_seed(self.key);
        stream.set_word_pos(u128::from(self.drawn) * 2);
        let choices = u128::from(high.abs_diff(low)) + 1;
        // Words past the last whole multiple of `choices` would favour the low numbers.
        let fair_words = (1 << 64) / choices * choices;
        loop {
            let word = u128::from(stream.next_u64());
            self.drawn = self.drawn.wrapping_add(1);
            if word < fair_words {
                return low.wrapping_add_unsigned((word % choices) as u64);
            }
        }
    }

    fn parse(text: &str) -> Option<Dice> {
        let (hex, drawn) = text.split_once(':').filter(|(hex, _)| hex.len() == 64)?;
        let mut key = [0; 32];
        for (index, byte) in key.iter_mut().enumerate() {
            *byte = u8::from_str_radix(hex.get(index * 2..index * 2 + 2)?, 16).ok()?;
        }
        Some(Dice { key, drawn: drawn.parse().ok()? })
    }
}

impl Serialize for Dice {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let half = |start: usize| u128::from_be_bytes(std::array::from_fn(|index| self.key[start + index]));
        serializer.collect_str(&format_args!("{:032x}{:032x}:{}", half(0), half(16), self.drawn))
    }
}

impl<'de> Deserialize<'de> for Dice {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Dice, D::Error> {
        let text = String::deserialize(deserializer)?;
        Dice::parse(&text).ok_or_else(|| de::Error::custom("expected dice as 64 hex digits, a colon and a position"))
    }
}
