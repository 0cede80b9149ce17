//! What the colours and marks of a diagram mean.

use maud::{Markup, html};

const BOX: &str = "M2 5h20v14H2z";

/// Each has a class, which gives it its colour.
const COLOURS: [(&str, &str); 4] = [
    ("token", "Tokens are here"),
    ("passed", "Done in this pass"),
    ("ahead", "Not reached"),
    ("stopped", "Stopped by an incident"),
];

/// Each has a path in a square of 24.
const MARKS: [(&str, &str); 9] = [
    ("M8 7a4 4 0 1 0 8 0a4 4 0 1 0-8 0M4 21v-3q0-5 8-5t8 5v3z", "A person's task"),
    ("M8 3h13q-5 4-3 9t-2 9H3q5-4 3-9t2-9zM8 8h7M9 12h6M9 16h6", "A script"),
    ("M6 12a6 6 0 1 0 12 0a6 6 0 1 0-12 0M12 2v4M12 18v4M2 12h4M18 12h4M5 5l3 3M16 16l3 3M5 19l3-3M16 8l3-3", "A job"),
    ("M2 4h20v16H2zM2 9h20M2 14.5h20M8 9v11", "A decision"),
    ("M7 5v14M12 5v14M17 5v14", "One for each"),
    ("M12 1l11 11l-11 11L1 12zM8.5 8.5l7 7M15.5 8.5l-7 7", "One path"),
    ("M12 1l11 11l-11 11L1 12zM12 7v10M7 12h10", "All paths"),
    ("M2 12a10 10 0 1 0 20 0a10 10 0 1 0-20 0", "Start, end or event"),
    ("M4 4h16v16H4zM12 8v8M8 12h8", "Has steps inside"),
];

pub(super) fn legend() -> Markup {
    let picture = |path: &str| html! { svg viewBox="0 0 24 24" aria-hidden="true" { path d=(path) {} } };
    html! {
        ul.legend aria-label="Legend" {
            @for (class, meaning) in COLOURS { li class=(class) { (picture(BOX)) (meaning) } }
            @for (path, meaning) in MARKS { li.mark { (picture(path)) (meaning) } }
        }
    }
}
