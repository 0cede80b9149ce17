//! The tokens that JUEL and FEEL share.

#[derive(Debug, Clone, PartialEq)]
pub(super) enum Token {
    Word(String),
    Number(String),
    Text(String),
    Sign(&'static str),
}

/// Longer ones first.
const SIGNS: [&str; 27] = [
    "**", "..", "==", "!=", "<=", ">=", "&&", "||", "(", ")", "[", "]", "{", "}", ",", ".", ":", "?", "!", "=", "<", ">", "+", "-", "*", "/", "%",
];

/// The tokens and what follows them: nothing, or with `until_brace` all after the `}` that ends the expression.
pub(super) fn tokens(text: &str, until_brace: bool) -> Result<(Vec<Token>, &str), String> {
    let (mut tokens, mut rest) = (Vec::new(), text.trim_start());
    while let Some(first) = rest.chars().next() {
        let run = |from: usize, fits: fn(char) -> bool| rest[from..].find(|letter| !fits(letter)).map_or(rest.len(), |end| from + end);
        let (token, length) = match first {
            '}' if until_brace => return Ok((tokens, &rest[1..])),
            '"' | '\'' => string(rest, first)?,
            '0'..='9' => {
                let whole = run(0, |letter| letter.is_ascii_digit());
                let has_fraction = rest[whole..].strip_prefix('.').is_some_and(|after| after.starts_with(|letter: char| letter.is_ascii_digit()));
                let end = if has_fraction { run(whole + 1, |letter| letter.is_ascii_digit()) } else { whole };
                (Token::Number(rest[..end].to_owned()), end)
            }
            _ if first.is_alphabetic() || first == '_' => {
                let end = run(0, |letter| letter.is_alphanumeric() || letter == '_');
                (Token::Word(rest[..end].to_owned()), end)
            }
            _ => {
                let sign = SIGNS.iter().find(|sign| rest.starts_with(**sign)).ok_or(format!("`{first}` is not understood"))?;
                (Token::Sign(sign), sign.len())
            }
        };
        tokens.push(token);
        rest = rest[length..].trim_start();
    }
    if until_brace { Err("a `}` is missing".to_owned()) } else { Ok((tokens, rest)) }
}

fn string(text: &str, quote: char) -> Result<(Token, usize), String> {
    let (mut content, mut letters) = (String::new(), text.char_indices().skip(1));
    while let Some((at, letter)) = letters.next() {
        content.push(match letter {
            _ if letter == quote => return Ok((Token::Text(content), at + 1)),
            '\\' => match letters.next().map(|(_, escaped)| escaped) {
                Some(same @ ('\\' | '"' | '\'')) => same,
                Some('n') => '\n',
                Some('t') => '\t',
                _ => return Err("a text has an escape that is not understood".to_owned()),
            },
            _ => letter,
        });
    }
    Err("a text has no closing quote".to_owned())
}
