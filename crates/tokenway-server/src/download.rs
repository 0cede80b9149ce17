//! Sending an uploaded file. It is only ever a download, since a page or a picture could run script as its reader.

use axum::http::header;
use axum::response::{IntoResponse, Response};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use tokenway::Download;

/// Not the file's own type, so that no page of ours can be made to load it as a script or a style.
pub const MEDIA_TYPE: &str = "application/octet-stream";

const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'.').remove(b'-').remove(b'_');

pub fn response(download: Download) -> Response {
    let headers = [
        (header::CONTENT_TYPE, MEDIA_TYPE.to_owned()),
        (header::CONTENT_DISPOSITION, disposition(&download.file.name)),
    ];
    (headers, download.content).into_response()
}

/// By RFC 6266: the exact name, after a plain one for clients that know no better.
fn disposition(name: &str) -> String {
    let plain = name.replace(|letter: char| !letter.is_ascii_alphanumeric() && !" .-_()".contains(letter), "_");
    let exact = utf8_percent_encode(name, ENCODED);
    format!("attachment; filename=\"{plain}\"; filename*=UTF-8''{exact}")
}
