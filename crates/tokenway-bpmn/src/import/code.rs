//! Which language a script or expression is in, and its Rhai. Each error says why there is none.

use tokenway_model::{ALL_VARIABLES, Dialect};
use tokenway_script::{Code, Functions};

use super::Importer;
use super::xml::{Bpmn, Element};
use crate::RHAI;
use tokenway_translate::{self as translate, Language};

const SCRIPT_LANGUAGES: [&str; 6] = ["groovy", "java", "ecmascript", "mvel", "python", "ruby"];

pub(super) type Rename<'r> = &'r dyn Fn(&str) -> Option<String>;

/// The language that a text announces by how it is written, and the text for the translator.
fn announced(text: &str) -> Option<(Language, &str)> {
    match text.strip_prefix('=') {
        Some(feel) => Some((Language::Feel, feel)),
        None => (text.contains("${") || text.contains("#{")).then_some((Language::Juel, text)),
    }
}

pub(super) fn is_expression(text: &str) -> bool {
    announced(text).is_some()
}

pub(super) fn quoted(text: &str) -> String {
    let mut shown: String = text.split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = shown.char_indices().nth(300) {
        shown.replace_range(end.., "…");
    }
    format!("`{shown}`")
}

/// What is inside a text that is one JUEL expression.
pub(super) fn whole_juel(text: &str) -> Option<&str> {
    Some(text.strip_prefix("${").or(text.strip_prefix("#{"))?.strip_suffix('}')?.trim())
}

/// Splits at the commas that are outside brackets, and outside the quotes in those or at an item's start.
pub(super) fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut quote, mut is_item_start) = (0_usize, None, true);
    let items = text.split(|letter: char| {
        match (quote, letter) {
            (Some(open), _) if open == letter => quote = None,
            (None, '"' | '\'') if depth > 0 || is_item_start => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        let splits = letter == ',' && depth == 0 && quote.is_none();
        is_item_start = splits || letter.is_whitespace() || letter == '+';
        splits
    });
    items.map(str::trim).filter(|item| !item.is_empty()).collect()
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Value,
    Condition,
}

impl Importer<'_> {
    /// How to translate a condition that a token waits on. Where those engines stop at null, so does a value here.
    pub(super) fn deciding(&self) -> Purpose {
        if self.is_ours || self.file.dialect == Dialect::Bpmn { Purpose::Condition } else { Purpose::Value }
    }

    /// SpiffWorkflow's code is Python, and does not say so.
    fn implied_language(&self) -> Option<&'static str> {
        let is_spiff = self.file.root.namespaces().any(|namespace| namespace.uri().contains("spiffworkflow.org"));
        is_spiff.then_some("Python")
    }

    pub(super) fn translate(
        &mut self,
        language: Language,
        text: &str,
        purpose: Purpose,
        rename: Rename,
    ) -> Result<String, String> {
        let translator = if purpose == Purpose::Condition { translate::condition } else { translate::expression };
        let code = translator(language, text, rename)
            .map_err(|why| format!("{} cannot be translated: {why}", quoted(text)))?;
        self.translated.extend([code.as_str(), "\n"]);
        Ok(code)
    }

    /// The code in an expression element. `None` if it is missing or empty.
    pub(super) fn expression(
        &mut self,
        element: Option<Element>,
        purpose: Purpose,
        rename: Rename,
    ) -> Option<Result<String, String>> {
        let (language, content) = (element?.filled("language"), element?.content());
        let text = Some(content.trim()).filter(|text| !text.is_empty())?;
        if language == Some(RHAI) {
            return Some(Ok(content));
        }
        let is_feel = language
            .or(self.file.root.filled("expressionLanguage"))
            .is_some_and(|it| it.to_lowercase().contains("feel"));
        // Tools write BPMN's default, XPath, whatever the language is.
        let is_unnamed =
            language.is_none_or(|it| ["xpath", "juel", "feel"].iter().any(|known| it.to_lowercase().contains(known)));
        // Such a language may spell an expression as Rhai does, and mean something else by it.
        let of_file = self.file.root.filled("expressionLanguage");
        let language =
            language.or(of_file.filter(|it| SCRIPT_LANGUAGES.iter().any(|name| it.to_lowercase().contains(name))));
        let language = language.or(self.implied_language());
        let is_whole_juel = text.starts_with("${") || (text.starts_with("#{") && text.ends_with('}'));
        let (rhai, problems) = Code::expression(text, &Functions::default());
        let is_rhai = problems.is_empty() && rhai.uses().iter().all(|used| rename(&used.name).is_none());
        Some(match announced(text).filter(|_| is_unnamed) {
            Some((language, text)) if language == Language::Feel || is_whole_juel || !is_rhai => {
                self.translate(language, text, purpose, rename)
            }
            _ if is_feel && is_unnamed => self.translate(Language::Feel, text, purpose, rename),
            _ if is_rhai
                && (language.is_none() || ["true", "false"].contains(&text) || text.parse::<u64>().is_ok()) =>
            {
                Ok(text.to_owned())
            }
            _ => Err(format!("{} is in {}", quoted(text), language.unwrap_or("no language that Tokenway reads"))),
        })
    }

    /// An attribute that is either text or an expression, as code.
    pub(super) fn value(&mut self, text: &str) -> Result<String, String> {
        match announced(text) {
            Some((language, text)) => self.translate(language, text, Purpose::Value, &|_| None),
            None => Ok(translate::literal(text)),
        }
    }

    /// The same as a template.
    pub(super) fn template(&mut self, text: &str) -> Result<String, String> {
        if is_expression(text) { self.value(text).map(|code| format!("${{{code}}}")) } else { Ok(text.to_owned()) }
    }

    /// The script of a script task, or of the global task that it calls.
    pub(super) fn script(&mut self, task: Element<'_>, result: Option<&str>) -> Result<String, String> {
        let (format, content) = (
            task.filled("scriptFormat").or(task.filled("scriptLanguage")).or(self.implied_language()),
            task.first("script").map(Bpmn::content).unwrap_or_default(),
        );
        let (text, named) = (content.trim(), format.unwrap_or_default().to_lowercase());
        let language =
            [("juel", Language::Juel), ("feel", Language::Feel)].into_iter().find(|(name, _)| named.contains(name));
        let is_rhai =
            || named.contains("rhai") || (format.is_none() && Code::script(text, &Functions::default()).1.is_empty());
        match (
            language
                .map(|(_, language)| (language, text.trim_start_matches('=')))
                .or(announced(text).filter(|_| format.is_none())),
            result,
        ) {
            _ if format == Some(RHAI) => Ok(content.clone()),
            _ if text.is_empty() => Err("there is none".to_owned()),
            (Some((language, text)), Some(result)) => self.assignment(result, language, text),
            (Some((Language::Juel, text)), None) if is_expression(text) && !is_rhai() => self.juel_statement(text),
            (_, None) if is_rhai() => Ok(text.to_owned()),
            (_, Some(result)) if is_rhai() => Ok(format!("{result} = {{ {text} }};")),
            _ => Err(format!("{} is in {}", quoted(text), format.unwrap_or("no language that Tokenway reads"))),
        }
    }

    pub(super) fn assignment(&mut self, variable: &str, language: Language, text: &str) -> Result<String, String> {
        tokenway_script::is_variable_name(variable).map_err(|error| error.to_string())?;
        // A script creates the variable that it assigns, so reading a missing one by its name would not stop it.
        let must_exist = language == Language::Juel && !self.is_ours && self.file.dialect.stops_at_missing_variable();
        let rename = |name: &str| (must_exist && name == variable).then(|| format!("{ALL_VARIABLES}.{name}"));
        Ok(format!("{variable} = {};", self.translate(language, text, Purpose::Value, &rename)?))
    }

    /// JUEL whose value nothing takes. It has an effect only if it sets a variable.
    pub(super) fn juel_statement(&mut self, text: &str) -> Result<String, String> {
        let arguments = whole_juel(text).and_then(|it| it.strip_prefix("execution.setVariable(")?.strip_suffix(')'));
        match split_list(arguments.unwrap_or_default())[..] {
            [name, value] if name.starts_with(['"', '\'']) => {
                self.assignment(name.trim_matches(['"', '\'']), Language::Juel, &format!("${{{value}}}"))
            }
            _ => {
                let code = self.translate(Language::Juel, text, Purpose::Value, &|_| None)?;
                // `${bean}` or `${bean.property}` is there for what Java does on the way.
                if super::mappings::variables_in(&code).is_empty() {
                    Ok(code)
                } else {
                    Err(format!("{} cannot be run", quoted(text)))
                }
            }
        }
    }
}
