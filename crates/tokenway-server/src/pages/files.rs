//! Uploading files from a form, and links to download them.

use axum::Json;
use axum::body::Bytes;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Path, Request};
use axum::response::IntoResponse;
use maud::{Markup, html};
use tokenway::{Error, ErrorCode, FileInfo, Value};

use super::parts::{path_id, query, sentence};
use super::visitor::{CSRF_FIELD, MOST_FIELDS, first, too_many_fields};
use super::{PageResult, Visitor};
use crate::shares::Share;
use crate::{body, download};

/// Before a field's name: the input that chooses its file, and the box that removes it. Both follow the input that holds
/// the field's value, and are sent only without the script.
pub(super) const CHOSEN: &str = "form-file:";
pub(super) const CLEARED: &str = "form-no-file:";

pub(super) fn link(file: &FileInfo) -> Markup {
    let size = match file.size {
        ..1_000 => format!("{} B", file.size),
        1_000..1_000_000 => format!("{:.0} kB", file.size as f64 / 1e3),
        _ => format!("{:.1} MB", file.size as f64 / 1e6),
    };
    html! { a.file-link href={ "/files/" (file.id) } { (file.name) } " " span.muted.file-size { (size) } }
}

pub(super) async fn download(visitor: Visitor, Path(id): Path<String>) -> PageResult {
    let id = path_id(&id)?;
    let file = visitor.ask(move |visitor| visitor.engine.download(id)).await?;
    Ok(body::count_answer(&visitor.app, download::response(file)).await?)
}

/// For the script. The body is the file, and the answer is the field's value or a sentence.
pub(super) async fn upload(visitor: Visitor, request: Request) -> PageResult {
    visitor.check_csrf(request.headers().get(CSRF_FIELD).and_then(|token| token.to_str().ok()).unwrap_or_default())?;
    let name = query(&visitor.address, "name").unwrap_or_default();
    let uploaded = async {
        let (content, _room) = body::read(&visitor.app, request).await?;
        visitor.ask(move |visitor| visitor.engine.upload(&name, content)).await
    };
    Ok(match uploaded.await {
        Ok(file) => Json(file).into_response(),
        Err(error) => {
            let refusal = serde_json::json!({ "error": { "message": sentence(error.message()) } });
            (crate::status(&error), Json(refusal)).into_response()
        }
    })
}

/// Reads a form that brings its files along, and uploads them. Each then stands as its field's text.
pub(super) async fn read_fields(visitor: &Visitor, request: Request) -> PageResult<(Vec<(String, String)>, Share)> {
    let unreadable = |cause: String| Error::new(ErrorCode::InvalidInput, format!("the form cannot be read: {cause}"));
    let headers = request.headers().clone();
    let (bytes, room) = body::read(&visitor.app, request).await?;
    let mut buffered = Request::new(bytes.into());
    *buffered.headers_mut() = headers;
    DefaultBodyLimit::disable().apply(&mut buffered);
    let mut parts = Multipart::from_request(buffered, &()).await.map_err(|error| unreadable(error.body_text()))?;

    let mut fields: Vec<(String, String)> = Vec::new();
    let mut files: Vec<(usize, String, Bytes)> = Vec::new();
    while let Some(part) = parts.next_field().await.map_err(|error| unreadable(error.body_text()))? {
        if fields.len() + files.len() >= MOST_FIELDS {
            return Err(too_many_fields().into());
        }
        let name = part.name().unwrap_or_default().to_owned();
        let file_name = part.file_name().unwrap_or_default().to_owned();
        let content = part.bytes().await.map_err(|error| unreadable(error.body_text()))?;
        let is_last_for =
            |prefix| fields.last().is_some_and(|(held, _)| name.strip_prefix(prefix) == Some(held.as_str()));
        if is_last_for(CLEARED) {
            let place = fields.len() - 1;
            fields[place].1.clear();
        } else if !is_last_for(CHOSEN) {
            fields.push((name, String::from_utf8_lossy(&content).into_owned()));
        } else if !file_name.is_empty() {
            files.push((fields.len() - 1, file_name, content));
        }
    }
    visitor.check_csrf(first(&fields, CSRF_FIELD).unwrap_or_default())?;
    for (place, name, content) in files {
        let file = visitor.ask(move |visitor| visitor.engine.upload(&name, content)).await?;
        fields[place].1 = Value::from(file).to_json();
    }
    Ok((fields, room))
}
