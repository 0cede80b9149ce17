//! Uploaded files.

use axum::response::Response;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value as Json, json};
use tokenway::{Download, Engine, FileId, FileInfo, Result};

use super::input::{BadRequest, Input, Parts, Upload};
use super::openapi::Takes;
use super::reply::{Created, Reply};
use super::route::{Layout, Route};
use super::schema::Schemas;
use crate::download;

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::new("POST /files", "upload", upload, "Store a file, and get the value for a `file` field"),
        Route::new("GET /files/{id:file}", "download", download, "Download a file"),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Named {
    /// The file's name, whose ending gives its media type.
    #[schemars(length(min = 1), example = &"receipt.pdf")]
    name: String,
}

/// Any bytes, which is all that sets it apart from a process file.
struct AnyFile(Upload<Named>);

impl Input for AnyFile {
    fn read(parts: &Parts) -> Result<Self, BadRequest> {
        Upload::read(parts).map(Self)
    }

    fn describe(_: &Layout, schemas: &mut Schemas) -> Takes {
        let body =
            json!({"description": "The file itself, of up to 25 MiB, under any content type", "content": bytes()});
        Takes { body: Some(body), ..Takes::query(&schemas.of_input::<Named>()) }
    }
}

fn upload(engine: &Engine, AnyFile(Upload(content, Named { name })): AnyFile) -> Result<Created<FileInfo>> {
    engine.upload(&name, content).map(Created)
}

#[derive(Deserialize, JsonSchema)]
struct OneFile {
    /// The file's id.
    file: FileId,
}

struct Attachment(Download);

impl Reply for Attachment {
    fn write(self) -> Response {
        download::response(self.0)
    }

    fn content(_: &mut Schemas) -> Json {
        bytes()
    }
}

fn download(engine: &Engine, OneFile { file }: OneFile) -> Result<Attachment> {
    engine.download(file).map(Attachment)
}

fn bytes() -> Json {
    json!({download::MEDIA_TYPE: {"schema": {"type": "string", "format": "binary"}}})
}
