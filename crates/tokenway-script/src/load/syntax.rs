//! Parsing: Rhai's tree, its tokens with their byte offsets, and syntax errors in the author's terms.

use std::cell::RefCell;
use std::sync::LazyLock;

use rhai::{AST, Engine, LexError, OptimizationLevel, ParseError, ParseErrorType, Position, Token};

use crate::run::explain::lower_first;
use crate::run::watch::Stack;
use crate::run::{COMPARISONS, guards};
use crate::text::{excerpt, shorten};
use crate::{Problem, parse_number};

const MAX_BYTES: usize = 1 << 20;
/// Rhai counts lines and columns in 16 bits, and the guards are placed by them.
const MAX_LINES_OR_COLUMNS: usize = 65_000;
const MAX_NESTING: usize = 256;
/// Rhai compares each key of a written map with all those before it.
const MAX_WRITTEN_KEYS: usize = 5_000;
const TOO_DEEP: &str = "the code is nested too deeply; split it up with `let` or functions";

type Tokens = Vec<(Token, Position)>;

thread_local! {
    /// The parse in progress: where its stack began, and the tokens so far.
    static READING: RefCell<Option<(Stack, Tokens)>> = const { RefCell::new(None) };
}

/// Only parses. Its limits would slow the engine that runs code.
static PARSER: LazyLock<Engine> = LazyLock::new(|| {
    let mut engine = Engine::new_raw();
    engine.set_optimization_level(OptimizationLevel::None).set_max_strings_interned(0);
    engine.set_max_expr_depths(MAX_NESTING, MAX_NESTING).set_max_map_size(MAX_WRITTEN_KEYS);
    let comparisons = COMPARISONS.iter().map(|new| (new.name, new.replaces.precedence().map_or(1, Into::into)));
    for (name, precedence) in comparisons.chain(guards::OPERATORS) {
        engine.register_custom_operator(name, precedence).expect("our operators are none of Rhai's");
    }
    #[expect(deprecated, reason = "Rhai marks as deprecated what may change between its versions")]
    engine.on_parse_token(|token, position, _| read_token(token, position));
    engine
});

fn read_token(token: Token, position: Position) -> Token {
    READING.with_borrow_mut(|reading| {
        if let Some((stack, tokens)) = reading {
            // Without optimisation, the parser runs out of stack well before its own limit.
            if stack.is_used_up() {
                return Token::LexError(LexError::Runtime(TOO_DEEP.into()).into());
            }
            tokens.push((token.clone(), position));
        }
        let comparison = COMPARISONS.iter().find(|comparison| comparison.replaces == token);
        comparison.map_or(token, |comparison| Token::Custom(Box::new(comparison.name.into())))
    })
}

fn read(source: &str) -> (Result<AST, ParseError>, Tokens) {
    READING.set(Some((Stack::here(), Vec::new())));
    let tree = PARSER.compile(source);
    (tree, READING.take().map(|(_, tokens)| tokens).unwrap_or_default())
}

/// Parses code that has been read once already, and has since been given its guards.
pub(super) fn parse_guarded(source: &str) -> Result<AST, Problem> {
    read(source).0.map_err(|error| Problem { offset: 0, ..describe(&error, &[]) })
}

/// Code as its author wrote it.
pub(super) struct Syntax {
    pub tree: AST,
    /// In order, each with its offset.
    pub tokens: Vec<(Token, usize)>,
    /// For each token that opens a bracket, the index of the one that closes it. For any other, its own.
    pub closers: Vec<usize>,
    offsets: Offsets,
}

impl Syntax {
    pub fn parse(source: &str) -> Result<Syntax, Problem> {
        let offsets = Offsets::new(source)?;
        let (tree, tokens) = read(source);
        let tree = tree.map_err(|error| Problem { offset: offsets.of(error.1), ..describe(&error, &tokens) })?;
        // The text that resumes after a `${...}` comes without a position.
        let mut latest = 0;
        let place = |(token, position)| {
            latest = offsets.of(position).max(latest);
            (token, latest)
        };
        let tokens: Vec<_> = tokens.into_iter().map(place).collect();
        let mut closers: Vec<usize> = (0..tokens.len()).collect();
        let mut open = Vec::new();
        for (index, (token, _)) in tokens.iter().enumerate() {
            use Token::*;
            match token {
                LeftParen | LeftBracket | QuestionBracket | LeftBrace | MapStart => open.push(index),
                RightParen | RightBracket | RightBrace => closers[open.pop().unwrap_or(index)] = index,
                _ => {}
            }
        }
        Ok(Syntax { tree, tokens, closers, offsets })
    }

    pub fn offset(&self, position: Position) -> usize {
        self.offsets.of(position)
    }

    /// The index of the token that starts at `position`.
    pub fn token_at(&self, position: Position) -> usize {
        let offset = self.offset(position);
        self.tokens.partition_point(|(_, start)| *start < offset).min(self.tokens.len() - 1)
    }

    /// Rhai would round these without a word.
    pub fn inexact_numbers(&self) -> impl Iterator<Item = Problem> {
        self.tokens.iter().filter_map(|(token, offset)| {
            let Token::DecimalConstant(number) = token else { return None };
            let message = parse_number(&number.1)?.err()?.to_string();
            Some(Problem { offset: *offset, code: "inexact_number", message })
        })
    }
}

/// Turns Rhai's lines and columns into byte offsets.
struct Offsets {
    /// The offset of each character, and of the end.
    characters: Vec<usize>,
    /// For each line, how many characters come before it.
    lines: Vec<usize>,
}

impl Offsets {
    fn new(source: &str) -> Result<Offsets, Problem> {
        let too_long = |offset| {
            let message =
                format!("code may have at most 1 MiB, and {MAX_LINES_OR_COLUMNS} lines or characters in a line");
            Err(Problem { offset, code: "script_too_large", message })
        };
        if source.len() > MAX_BYTES {
            return too_long(0);
        }
        let mut offsets = Offsets { characters: Vec::with_capacity(source.len() + 1), lines: vec![0] };
        let mut column = 0;
        for (offset, character) in source.char_indices() {
            offsets.characters.push(offset);
            column += 1;
            if character == '\n' {
                offsets.lines.push(offsets.characters.len());
                column = 0;
            }
            if column.max(offsets.lines.len()) > MAX_LINES_OR_COLUMNS {
                return too_long(offset);
            }
        }
        offsets.characters.push(source.len());
        Ok(offsets)
    }

    fn of(&self, position: Position) -> usize {
        let line = self.lines.get(position.line().unwrap_or(1) - 1).copied().unwrap_or(self.characters.len());
        self.characters[(line + position.position().unwrap_or(1) - 1).min(self.characters.len() - 1)]
    }
}

/// A problem whose offset is still to be filled in.
fn describe(error: &ParseError, tokens: &[(Token, Position)]) -> Problem {
    let problem = |code, message: String| Problem { offset: 0, code, message };
    let culprit = tokens.iter().rev().find(|(_, position)| *position == error.1).map(|(token, _)| token);
    let reserved = match (&*error.0, culprit) {
        (ParseErrorType::Reserved(word), _) => Some(word.as_str()),
        (_, Some(Token::Reserved(word))) => Some(word.as_str()),
        (ParseErrorType::PropertyExpected | ParseErrorType::VariableExpected, Some(token))
            if token.is_standard_keyword() =>
        {
            Some(token.literal_syntax())
        }
        _ => None,
    };
    if let Some(word) = reserved.filter(|word| rhai::is_valid_identifier(word)) {
        let advice = match word {
            "null" | "nil" => "null is written `()`".into(),
            "var" => "a local variable is declared with `let`".into(),
            _ => format!("choose another name, or write a map's property as [\"{word}\"]"),
        };
        return problem("reserved_word", format!("`{word}` is a reserved word in scripts; {advice}"));
    }
    let advice = match culprit {
        Some(Token::Identifier(word)) if word.as_str() == "and" => "; `and` is written `&&`",
        Some(Token::Identifier(word)) if word.as_str() == "or" => "; `or` is written `||`",
        _ if tokens.iter().any(|(token, _)| matches!(token, Token::Identifier(word) if word.as_str() == "not")) => {
            "; `not` is written `!`"
        }
        _ => "",
    };
    let message = match &*error.0 {
        ParseErrorType::ExprTooDeep => TOO_DEEP.into(),
        ParseErrorType::UnexpectedEOF => "the code stops before it is complete".into(),
        ParseErrorType::BadInput(LexError::MalformedChar(_)) => "text is written in double quotes".into(),
        other => lower_first(&shorten(&other.to_string(), 200)),
    };
    problem("script_syntax", message + advice)
}

/// Why scripts could not use a name for a variable.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NameError {
    #[error("`{0}` cannot name a variable: use letters, digits and `_`, and start with a letter")]
    NotAnIdentifier(String),
    #[error("`{0}` is a reserved word in scripts, so it cannot name a variable")]
    Reserved(String),
}

/// Checks that scripts could use `name` for a variable.
pub fn is_variable_name(name: &str) -> Result<(), NameError> {
    if !rhai::is_valid_identifier(name) {
        return Err(NameError::NotAnIdentifier(excerpt(name)));
    }
    match PARSER.lex(&[name]).0.next() {
        Some((Token::Identifier(word), _)) if word.as_str() == name => Ok(()),
        _ => Err(NameError::Reserved(excerpt(name))),
    }
}
