//! A file's name and decoded text, and places in it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Arc, OnceLock};

use encoding_rs::{Encoding, UTF_8};

use crate::{Diagnostic, Severity};

/// A range of bytes in [`Source::text`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Span {
    pub start: usize,
    pub end: usize,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Span {
        Span { start, end }
    }

    /// The empty range at one place.
    pub fn at(offset: usize) -> Span {
        Span::new(offset, offset)
    }
}

/// How large and how deeply nested a file may be, also once its aliases are expanded.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct FileLimits {
    pub bytes: usize,
    /// More than 200 counts as 200, which keeps every walk over a tree within the stack.
    pub depth: usize,
}

impl FileLimits {
    pub(crate) const DEEPEST: usize = 200;

    /// The size limit as people say it.
    pub(crate) fn size(&self) -> String {
        const MIB: usize = 1 << 20;
        match self.bytes {
            bytes if bytes >= MIB && bytes.is_multiple_of(MIB) => format!("{} MiB", bytes / MIB),
            bytes => format!("{bytes} bytes"),
        }
    }

    pub(crate) fn check_size(&self, name: &str, bytes: usize) -> Result<(), Diagnostic> {
        if bytes <= self.bytes {
            return Ok(());
        }
        let message = format!("the file is larger than the limit of {}", self.size());
        Err(Diagnostic::about_file(name, "file_too_large", &message))
    }
}

impl Default for FileLimits {
    fn default() -> FileLimits {
        FileLimits { bytes: 16 << 20, depth: 64 }
    }
}

/// Decoded text with LF line ends, and the name that diagnostics give it.
#[derive(Debug, Clone)]
pub struct Source(Arc<Inner>);

#[derive(Debug)]
struct Inner {
    name: String,
    text: String,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    /// Drops a byte order mark, and turns CRLF and CR into LF.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Source {
        let mut text = text.into();
        text.drain(..text.len() - text.trim_start_matches('\u{feff}').len());
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Source(Arc::new(Inner { name: name.into(), text, line_starts: OnceLock::new() }))
    }

    /// Takes UTF-8, or UTF-16 with its byte order mark.
    pub fn decode(name: impl Into<String>, bytes: &[u8], limits: &FileLimits) -> Result<Source, Diagnostic> {
        Source::decode_declared(name, bytes, None, limits)
    }

    /// Like [`Source::decode`], for a file that may name its own encoding, as XML does.
    pub fn decode_declared(
        name: impl Into<String>,
        bytes: &[u8],
        label: Option<&str>,
        limits: &FileLimits,
    ) -> Result<Source, Diagnostic> {
        let name = name.into();
        limits.check_size(&name, bytes.len())?;
        // A label that could be read as ASCII is wrong if it says UTF-16, and `output_encoding` makes that UTF-8.
        let declared = label.and_then(|label| Encoding::for_label(label.as_bytes())).map(Encoding::output_encoding);
        let (text, encoding, is_damaged) = declared.unwrap_or(UTF_8).decode(bytes);
        let source = Source::new(name, text);

        // UTF-32, and UTF-16 without its mark, may decode without an error, but to text that is full of zeros.
        let has_zeros = source.text().matches('\0').nth(1).is_some();
        if !is_damaged && !has_zeros {
            return Ok(source);
        }
        let place = source.text().find(['\0', char::REPLACEMENT_CHARACTER]).unwrap_or(0);
        let message =
            format!("this is not {} text, so the file is in another encoding; save it as UTF-8", encoding.name());
        Err(source.diagnostic(Severity::Error, "encoding", Span::at(place), message))
    }

    /// Reads and decodes a file, stopping as soon as it is known to be too large.
    pub fn read(path: &Path, limits: &FileLimits) -> Result<Source, Diagnostic> {
        Source::decode(path.display().to_string(), &Source::read_bytes(path, limits)?, limits)
    }

    /// Reads one byte more than the limit at most.
    pub fn read_bytes(path: &Path, limits: &FileLimits) -> Result<Vec<u8>, Diagnostic> {
        let name = path.display().to_string();
        let mut bytes = Vec::new();
        let most = (limits.bytes as u64).saturating_add(1);
        match File::open(path).and_then(|file| file.take(most).read_to_end(&mut bytes)) {
            Ok(_) => Ok(bytes),
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                Err(Diagnostic::about_file(&name, "file_not_found", &format!("there is no file `{name}`")))
            }
            Err(error) => {
                Err(Diagnostic::about_file(&name, "file_unreadable", &format!("cannot read `{name}`: {error}")))
            }
        }
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// Both count from 1; the column counts characters.
    pub fn line_column(&self, offset: usize) -> (usize, usize) {
        let offset = self.clamp(offset);
        let line = self.line_of(offset);
        (line, self.text()[self.line(line).start..offset].chars().count() + 1)
    }

    pub fn diagnostic(&self, severity: Severity, code: &str, span: Span, message: impl AsRef<str>) -> Diagnostic {
        Diagnostic::new(self, severity, code, span, message.as_ref())
    }

    /// The nearest character boundary at or before `offset`.
    pub(crate) fn clamp(&self, offset: usize) -> usize {
        (0..=offset.min(self.text().len())).rev().find(|&at| self.text().is_char_boundary(at)).unwrap_or(0)
    }

    /// The text under a span, or nothing if the span does not fit this source.
    pub(crate) fn slice(&self, span: Span) -> &str {
        self.text().get(span.start..span.end).unwrap_or_default()
    }

    pub(crate) fn line_of(&self, offset: usize) -> usize {
        self.line_starts().partition_point(|&start| start <= offset)
    }

    /// A line without its line end. Lines past the last are empty.
    pub(crate) fn line(&self, number: usize) -> Span {
        let (starts, length) = (self.line_starts(), self.text().len());
        let start = starts.get(number.saturating_sub(1)).map_or(length, |&start| start);
        Span::new(start, starts.get(number.max(1)).map_or(length, |next| next - 1))
    }

    fn line_starts(&self) -> &[usize] {
        let starts = || [0].into_iter().chain(self.text().match_indices('\n').map(|(at, _)| at + 1)).collect();
        self.0.line_starts.get_or_init(starts)
    }
}
