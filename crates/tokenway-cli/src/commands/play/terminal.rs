//! The conversation: headings, prompts and answers, the same on a terminal and through a pipe.

use std::cell::Cell;
use std::fmt::Display;
use std::io::{self, IsTerminal};

use console::{measure_text_width, style};
use tokenway::{Error, ErrorCode};

use super::keyboard::{self, HiddenTyping};
use crate::output::{Output, inline, paragraph, text_width};

/// What stands in for a secret, whatever its length.
pub const HIDDEN: &str = "(hidden)";

/// Why a prompt got no answer.
pub enum Stop {
    InputEnded,
    /// The player typed `/` and this, to make an event happen first.
    Event(String),
    Refused(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<io::Error> for Stop {
    fn from(error: io::Error) -> Self {
        Self::Refused(Error::new(ErrorCode::InvalidInput, format!("cannot read the input: {error}")).caused_by(error))
    }
}

pub struct Prompt {
    label: String,
    hint: String,
    default: String,
    secret: bool,
}

impl Prompt {
    pub fn new(label: impl Display) -> Self {
        Self { label: inline(label), hint: String::new(), default: String::new(), secret: false }
    }

    pub fn hint(self, hint: impl Display) -> Self {
        Self { hint: inline(hint), ..self }
    }

    /// Only shown: an empty answer is given back as it is.
    pub fn default(self, default: impl Display) -> Self {
        Self { default: inline(default), ..self }
    }

    pub fn secret(self, secret: bool) -> Self {
        Self { secret, ..self }
    }
}

pub struct Terminal<'a> {
    out: &'a Output,
    /// Whether a person is typing, in which case the terminal itself shows the answers.
    interactive: bool,
    heard_secret: Cell<bool>,
    /// How many events can be picked at any prompt, from `/1` up.
    shortcuts: Cell<usize>,
}

impl<'a> Terminal<'a> {
    pub fn new(out: &'a Output) -> Self {
        Self { out, interactive: io::stdin().is_terminal(), heard_secret: Cell::new(false), shortcuts: Cell::new(0) }
    }

    pub fn set_shortcuts(&self, count: usize) {
        self.shortcuts.set(count);
    }

    /// Other text that begins with a slash, such as a path, is an answer. So is `/1`, if typed as `//1`.
    fn answer_or_event(&self, line: &str) -> Result<String, Stop> {
        let rest = line.trim_start_matches('/');
        let number = rest.split(char::is_whitespace).next().and_then(|word| word.parse().ok());
        let is_shortcut = number.is_some_and(|number| (1..=self.shortcuts.get()).contains(&number));
        match line.strip_prefix('/').filter(|_| is_shortcut) {
            Some(escaped) if escaped != rest => Ok(escaped.to_owned()),
            Some(event) => Err(Stop::Event(event.to_owned())),
            None => Ok(line.to_owned()),
        }
    }

    pub fn heard_secret(&self) -> bool {
        self.heard_secret.get()
    }

    /// The caller makes any users' text in it printable.
    pub fn line(&self, text: impl Display) {
        self.out.say(&format!("{text}\n"));
    }

    pub fn aside(&self, text: &str) {
        self.line(style(paragraph(text)).dim());
    }

    pub fn problem(&self, text: &str) {
        self.line(style(paragraph(&format!("✗ {text}"))).red());
    }

    pub fn heading(&self, title: &str) {
        let width = text_width().unwrap_or(80);
        let rule = "─".repeat(width.saturating_sub(measure_text_width(title) + 4));
        self.line(format_args!("\n{} {} {}", style("──").cyan(), style(title).cyan().bold(), style(rule).cyan()));
    }

    /// Reads one line, without its surrounding spaces.
    pub fn ask(&self, prompt: &Prompt) -> Result<String, Stop> {
        let mut text = style(&prompt.label).bold().to_string();
        if !prompt.hint.is_empty() {
            text += &format!(" {}", style(format!("({})", prompt.hint)).dim());
        }
        if !prompt.default.is_empty() {
            text += &format!(" [{}]", prompt.default);
        }
        text += if console::strip_ansi_codes(&text).ends_with(['?', ':']) { " " } else { ": " };
        self.heard_secret.set(self.heard_secret() || prompt.secret);
        loop {
            // Before the prompt, so that even the quickest answer is not shown.
            let hidden = (prompt.secret && self.interactive).then(HiddenTyping::begin).transpose()?;
            self.out.say(&text);
            if self.out.is_closed() {
                return Err(Stop::InputEnded);
            }
            let Some(line) = hidden.map_or_else(keyboard::read_line, HiddenTyping::read_line)? else {
                self.line("");
                return Err(Stop::InputEnded);
            };
            if prompt.secret {
                self.aside(HIDDEN);
            } else if !self.interactive {
                self.line(inline(String::from_utf8_lossy(&line).trim()));
            }
            match String::from_utf8(line) {
                // Some shells begin piped text with a byte order mark.
                Ok(line) => return self.answer_or_event(line.trim_start_matches('\u{feff}').trim()),
                Err(_) => self.problem("That is not UTF-8 text; set the terminal or the file to UTF-8."),
            }
        }
    }
}
