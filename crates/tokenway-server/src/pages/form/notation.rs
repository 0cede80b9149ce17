//! Numbers in the browser's language: `1.5` or `1,5`.

use axum::http::{HeaderMap, header};
use tokenway::{FieldType, Value, read_as};

/// The languages that write a decimal comma, by the Unicode CLDR.
const COMMA_LANGUAGES: &str = "af az be bg br bs ca cs da de el eo es et eu fi fo fr fy gl hr hu hy id is it ka kk kl \
    ku ky lb lo lt lv mk nb nl nn no pl pt ro ru rw se sk sl sq sr sv tg tk tr tt uk uz vi wo";
/// The regions that differ from their language.
const POINT_REGIONS: &str = "de-ch de-li it-ch es-419 es-do es-gt es-hn es-mx es-ni es-pa es-pe es-pr es-sv es-us";
const COMMA_REGIONS: &str =
    "ar-dz ar-lb ar-ly ar-ma ar-tn en-at en-be en-de en-dk en-fi en-nl en-se en-si en-za ms-bn ms-id";

/// What begins the fraction of a number.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Notation {
    Point,
    Comma,
}

impl Notation {
    /// Browsers list the language that they prefer first.
    pub fn of_request(headers: &HeaderMap) -> Self {
        let languages = headers.get(header::ACCEPT_LANGUAGE).and_then(|value| value.to_str().ok()).unwrap_or_default();
        Self::of_language(languages.split([',', ';']).next().unwrap_or_default())
    }

    fn of_language(tag: &str) -> Self {
        let tag = tag.trim().to_ascii_lowercase();
        let mut subtags = tag.split('-');
        let language = subtags.next().unwrap_or_default();
        // A subtag of four letters is a script.
        let region = format!("{language}-{}", subtags.find(|subtag| subtag.len() != 4).unwrap_or_default());
        let has = |list: &str, wanted: &str| list.split(' ').any(|found| found == wanted);
        if has(COMMA_REGIONS, &region) || (has(COMMA_LANGUAGES, language) && !has(POINT_REGIONS, &region)) {
            Self::Comma
        } else {
            Self::Point
        }
    }

    /// Thousands are not grouped, so what is shown can always be read back.
    pub fn show(self, value: &Value) -> String {
        match (self, value) {
            (Self::Comma, Value::Decimal(_)) => value.to_string().replace('.', ","),
            _ => value.to_string(),
        }
    }

    /// The value with each decimal in it as this notation writes it.
    pub fn localize(self, value: &Value) -> Value {
        match value {
            _ if self == Self::Point => value.clone(),
            Value::Decimal(_) => self.show(value).into(),
            Value::List(items) => items.iter().map(|item| self.localize(item)).collect(),
            Value::Map(entries) => {
                let entries = entries.iter().map(|(key, item)| (key.to_string(), self.localize(item)));
                entries.collect::<tokenway::Values>().into()
            }
            _ => value.clone(),
        }
    }

    /// A refusal continues the field's label.
    pub(super) fn read(self, kind: FieldType, text: &str) -> Result<Value, String> {
        // The engine's rules are those of English, and hold for the other notation with the two marks swapped.
        let english = if self == Self::Comma { text.chars().map(other_mark).collect() } else { text.to_owned() };
        let error = match read_as(kind, &english.into()) {
            Ok(number) => return Ok(number),
            Err(error) => error,
        };
        let why = error.message().trim_start_matches("the value ");
        if !why.starts_with("is ambiguous") {
            return Err(if self == Self::Comma { why.replace('.', ",") } else { why.to_owned() });
        }
        let typed = if text.contains([',', '，']) { "comma" } else { "point" };
        let cause = format!("is ambiguous: the {typed} may mark thousands or a fraction. Leave it out for thousands");
        Err(match (kind, self) {
            (FieldType::Integer, _) => cause,
            (_, Self::Point) => format!("{cause}, or write a point for a fraction"),
            (_, Self::Comma) => format!("{cause}, or write a comma for a fraction"),
        })
    }
}

fn other_mark(letter: char) -> char {
    match letter {
        '.' | '．' | '。' => ',',
        ',' | '，' => '.',
        _ => letter,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_number_is_read_in_its_language_or_refused() {
        use FieldType::{Decimal, Integer};
        for (language, kind, typed, expected) in [
            ("de-DE", Decimal, "1,250", "1.250"),
            ("de", Decimal, "1.250,5", "1250.5"),
            ("de", Decimal, "1.5", "1.5"),
            ("de", Decimal, "1.250", "is ambiguous: the point"),
            ("de", Decimal, "viel", "must be a number, such as 12,50"),
            ("de", Integer, "1.250", "1250"),
            ("de", Integer, "1,000", "is ambiguous: the comma"),
            ("fr-CA", Decimal, "1\u{202f}250,75", "1250.75"),
            ("sr-Latn-RS", Decimal, "-2,125", "-2.125"),
            ("de-CH", Decimal, "1’250.125", "1250.125"),
            ("es-MX", Decimal, "1.250", "1.250"),
            ("en-US", Decimal, "1,250", "is ambiguous: the comma"),
            ("", Integer, "1,250", "1250"),
        ] {
            match Notation::of_language(language).read(kind, typed) {
                Ok(number) => assert_eq!(number.to_string(), expected, "{typed} in {language}"),
                Err(why) => assert!(why.starts_with(expected), "{typed} in {language} {why}"),
            }
        }
    }
}
