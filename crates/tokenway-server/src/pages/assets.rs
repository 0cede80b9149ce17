//! The style sheet and the script, which are part of the binary.

use std::sync::LazyLock;

use axum::extract::{Path, RawQuery};
use axum::http::header::{CACHE_CONTROL, CONTENT_TYPE};
use axum::response::IntoResponse;

use super::visitor::digest;
use super::{PageResult, no_such_page};

const STYLE: &str = concat!(
    include_str!("../../assets/style/base.css"),
    include_str!("../../assets/style/diagram.css"),
    include_str!("../../assets/style/forms.css"),
    include_str!("../../assets/style/records.css"),
    include_str!("../../assets/style/tasks.css"),
);
const SCRIPT: &str = concat!(
    include_str!("../../assets/script/base.js"),
    include_str!("../../assets/script/cards.js"),
    include_str!("../../assets/script/diagram.js"),
    include_str!("../../assets/script/live.js"),
    include_str!("../../assets/script/forms.js"),
    include_str!("../../assets/script/preview.js"),
    include_str!("../../assets/script/drafts.js"),
    include_str!("../../assets/script/picker.js"),
    include_str!("../../assets/script/tables.js"),
    include_str!("../../assets/script/uploads.js"),
);

/// Changes with the content, so browsers may keep what they have for good.
static VERSION: LazyLock<String> = LazyLock::new(|| digest(&[STYLE, SCRIPT].concat()));

pub(super) fn address(name: &str) -> String {
    format!("/assets/{name}?{}", *VERSION)
}

pub(super) async fn serve(Path(name): Path<String>, RawQuery(version): RawQuery) -> PageResult {
    let (kind, content) = match name.as_str() {
        "tokenway.css" => ("text/css; charset=utf-8", STYLE),
        "tokenway.js" => ("text/javascript; charset=utf-8", SCRIPT),
        _ => return Err(no_such_page()),
    };
    // During an upgrade, a page from one server may ask another for a version that it does not have.
    let keep = if version.as_ref() == Some(&*VERSION) { "public, max-age=31536000, immutable" } else { "no-cache" };
    Ok(([(CONTENT_TYPE, kind), (CACHE_CONTROL, keep)], content).into_response())
}
