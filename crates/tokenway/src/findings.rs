//! Checking a process before it runs.

use std::path::Path;

use serde::Serialize;
use tokenway_check::Verdict;
use tokenway_core::words;

use crate::request::{Input, TEXT_NAME};
use crate::sources::{Compiled, Sources, has_errors};
use crate::{Diagnostic, Limits, Severity};

words! {
    /// Whether every run of a process can end properly, whatever its conditions decide.
    pub enum Soundness {
        /// It has no deadlock, no lack of synchronisation, no trap and no dead node.
        Sound = "sound",
        /// It has at least one of those. The diagnostics say where.
        Unsound = "unsound",
        /// It was not decided.
        Unknown = "unknown",
    }
}

/// What [`check`] found in a file.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The file, as it was named.
    pub file: String,
    /// The verdict on its graph.
    pub soundness: Soundness,
    /// Every finding.
    pub diagnostics: Vec<Diagnostic>,
}

impl Report {
    /// Whether the file has no error and is not unsound.
    pub fn passes(&self) -> bool {
        self.soundness != Soundness::Unsound && !has_errors(&self.diagnostics)
    }
}

/// Checks a process file without loading it into an engine: its errors, its soundness, likely mistakes, and with the
/// feature `draw` the style of its diagrams. Soundness is decided whenever the graph is well formed.
pub fn check(path: impl AsRef<Path>) -> Report {
    let path = path.as_ref();
    check_input(Input::File(path.to_owned()), path.display().to_string())
}

/// Does what [`check`] does, for YAML or BPMN text. The report calls it `<text>`.
///
/// No files lie beside a text, so a call of a process that it does not hold is an `unknown_process` warning.
///
/// ```
/// let report = tokenway::check_str("process: a\nnodes:\n  go: { type: start, next: ned }\n  end: { type: end }");
/// assert!(!report.passes());
/// assert_eq!(report.diagnostics[0].line, 3);
/// ```
pub fn check_str(text: &str) -> Report {
    check_input(Input::text(TEXT_NAME, text), TEXT_NAME.to_owned())
}

fn check_input(input: Input, file: String) -> Report {
    let sources = Sources::gather(&[input], &Limits::default());
    let (mut diagnostics, mut verdict) =
        (sources.call_warnings(|_| None), sources.lacks_asked_for.then_some(Verdict::Unknown));
    #[cfg(feature = "decisions")]
    diagnostics.extend(sources.decision_problems(&|_| Ok(None)));
    // A decision has no graph that could be unsound.
    if sources.asked_for == 0 && !has_errors(&sources.diagnostics) && !has_errors(&diagnostics) {
        verdict = Some(Verdict::Sound);
    }
    for file in &sources.files[..sources.asked_for] {
        let (found, findings) = tokenway_check::soundness(&file.source, &file.definition);
        verdict = verdict.max(Some(found));
        // The loader may have said the same in its own words.
        let is_known = |finding: &Diagnostic| {
            sources.diagnostics.iter().any(|known| {
                known.code == "unreachable_node" && (known.line, known.column) == (finding.line, finding.column)
            })
        };
        diagnostics.extend(findings.into_iter().filter(|finding| !is_known(finding)));
        diagnostics.extend(tokenway_check::warnings(&file.source, &file.definition));
        #[cfg(feature = "draw")]
        {
            diagnostics.extend(tokenway_draw::style(&file.source, &file.definition));
            diagnostics.extend(tokenway_check::plain_ends(&file.source, &file.definition));
        }
    }
    diagnostics.splice(..0, sources.diagnostics);
    diagnostics.sort_by_key(|found| (found.file != file, found.file.clone(), found.line, found.column));
    let soundness = match verdict {
        Some(Verdict::Sound) => Soundness::Sound,
        Some(Verdict::Unsound) => Soundness::Unsound,
        Some(Verdict::Unknown) | None => Soundness::Unknown,
    };
    Report { file, soundness, diagnostics }
}

/// What deploying says of a process that loads. Soundness findings are errors if it is strict, and else warnings.
pub(crate) fn at_deployment(file: &Compiled, strict: bool) -> Vec<Diagnostic> {
    let (_, mut findings) = tokenway_check::soundness(&file.source, &file.definition);
    findings.iter_mut().for_each(|finding| finding.severity = if strict { Severity::Error } else { Severity::Warning });
    findings.extend(tokenway_check::warnings(&file.source, &file.definition));
    findings
}
