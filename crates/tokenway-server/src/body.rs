//! Bodies in memory. A request's is read only once its sender is known, and counted as it arrives.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::http::header;
use axum::response::Response;
use futures_util::StreamExt;
use tokenway::{Error, ErrorCode, FileInfo, Result};

use crate::App;
use crate::connections::Connection;
use crate::shares::Share;

/// A little above the library's limits on a submission and on a process file, so that those speak for themselves.
const BODY_BYTES: usize = 5 << 20;
const UPLOAD_BYTES: usize = 17 << 20;
/// A body up to this size is not counted against the shared budget. Someone without an account can send no more.
const SMALL_BYTES: usize = 64 << 10;
const PATIENCE: Duration = Duration::from_secs(30);
/// A file may take this long on a slow line, as long as some of it keeps arriving.
const FILE_PATIENCE: Duration = Duration::from_secs(600);

fn limit(request: &Request) -> usize {
    match request.uri().path() {
        "/api/v1/processes" | "/admin/deploy" => UPLOAD_BYTES,
        "/sign-in" => SMALL_BYTES,
        "/api/v1/files" | "/files" => FileInfo::MAX_SIZE,
        // Without the script, a form brings its files along.
        path if !path.starts_with("/api/") && is_multipart(request) => FileInfo::MAX_SIZE + BODY_BYTES,
        _ => BODY_BYTES,
    }
}

pub fn is_multipart(request: &Request) -> bool {
    request
        .headers()
        .get(header::CONTENT_TYPE)
        .is_some_and(|media| media.as_bytes().starts_with(b"multipart/form-data"))
}

fn too_large(limit: usize) -> Error {
    let limit = if limit < 1 << 20 { format!("{} KiB", limit >> 10) } else { format!("{} MiB", limit >> 20) };
    Error::new(ErrorCode::Limit, format!("the request's body is larger than the limit of {limit}"))
}

pub fn check_declared_size(request: &Request) -> Result<()> {
    let limit = limit(request);
    if request.body().size_hint().lower() > limit as u64 {
        return Err(too_large(limit));
    }
    Ok(())
}

/// The body, and its room in the account's share. Keep that until the request is answered.
pub async fn read(app: &App, request: Request) -> Result<(Bytes, Share)> {
    let mut room = app.room_for_body(0)?;
    if request.body().is_end_stream() {
        return Ok((Bytes::new(), room));
    }
    let _counted = app.count_request()?;
    let (limit, connection) = (limit(&request), Connection::of(&request));
    let mut chunks = request.into_body().into_data_stream();
    let mut bytes = Vec::new();
    let patience = if limit >= FileInfo::MAX_SIZE { FILE_PATIENCE } else { PATIENCE };
    let too_slow =
        |patience| Error::new(ErrorCode::Limit, format!("the request's body did not arrive within {patience:?}"));
    let collect = async {
        while let Some(chunk) = tokio::time::timeout(PATIENCE, chunks.next()).await.map_err(|_| too_slow(PATIENCE))? {
            let chunk = chunk
                .map_err(|error| Error::new(ErrorCode::InvalidInput, format!("the body cannot be read: {error}")))?;
            let size = bytes.len() + chunk.len();
            if size > limit {
                return Err(too_large(limit));
            }
            if size > SMALL_BYTES {
                room.grow_to(size)?;
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(())
    };
    tokio::time::timeout(patience, collect).await.map_err(|_| too_slow(patience))??;
    connection.set_unread_body(false);
    bytes.shrink_to_fit();
    Ok((bytes.into(), room))
}

/// Counts a large answer against the account's share until it has been sent, since its client may never read it.
/// It can refuse, so it is only for requests that change nothing.
pub async fn count_answer(app: &App, response: Response) -> Result<Response> {
    let size = response.body().size_hint().lower() as usize;
    if size <= SMALL_BYTES {
        return Ok(response);
    }
    // No answer is too large to be sent at all.
    let room = app.room_for_body(size.min(4 * UPLOAD_BYTES))?;
    let (head, body) = response.into_parts();
    let bytes = to_bytes(body, size).await.map_err(|error| Error::new(ErrorCode::Internal, error.to_string()))?;
    Ok(Response::from_parts(head, Body::from(Bytes::from_owner(CountedBytes { bytes, _room: room }))))
}

struct CountedBytes {
    bytes: Bytes,
    _room: Share,
}

impl AsRef<[u8]> for CountedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}
