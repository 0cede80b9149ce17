//! Deploying process files, and the processes that are deployed.

use axum::body::Bytes;
use axum::extract::multipart::MultipartError;
use axum::extract::{DefaultBodyLimit, FromRequest, Multipart, Request};
use maud::{Markup, html};
use sha2::{Digest, Sha256};
use tokenway::{Deploy, Diagnostic, Engine, Loaded, Process};
use tokenway_scenario::is_scenario_file;

use super::{decision, invalid, page, require_admin, versions};
use crate::body;
use crate::pages::form::once;
use crate::pages::visitor::CSRF_FIELD;
use crate::pages::{PageResult, Visitor};

/// The form, as it was sent.
#[derive(Default)]
struct Upload {
    csrf: String,
    nonce: String,
    files: Vec<(String, Bytes)>,
    /// The names of scenario files, which come along when a whole folder is chosen.
    skipped: Vec<String>,
    text: String,
    strict: bool,
}

impl Upload {
    async fn read(mut parts: Multipart) -> Result<Self, MultipartError> {
        let mut upload = Self::default();
        while let Some(part) = parts.next_field().await? {
            match part.name() {
                Some(CSRF_FIELD) => upload.csrf = part.text().await?,
                Some(once::NONCE) => upload.nonce = part.text().await?,
                // Browsers send line ends as CRLF, which would make a new version of an unchanged file.
                Some("text") => upload.text = part.text().await?.replace("\r\n", "\n"),
                Some("strict") => upload.strict = true,
                // With no file chosen, they send one part without a name.
                Some("files") => {
                    if let Some(name) = part.file_name().filter(|name| !name.is_empty()).map(str::to_owned) {
                        if is_scenario_file(name.as_ref()) {
                            upload.skipped.push(name);
                        } else {
                            upload.files.push((name, part.bytes().await?));
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(upload)
    }

    /// Reloading the result must not put an older text live again, but Back and an edit make a new deployment.
    fn request_id(&self) -> Option<String> {
        if self.nonce.is_empty() {
            return None;
        }
        let mut hash = Sha256::new();
        for (_, content) in &self.files {
            hash.update(content);
        }
        hash.update(&self.text);
        Some(format!("{} {} {:x}", self.nonce, self.strict, hash.finalize()))
    }

    fn request(&self) -> tokenway::Result<Deploy> {
        let pasted = (!self.text.trim().is_empty()).then_some(("pasted text", self.text.as_bytes()));
        if self.files.is_empty() && pasted.is_none() && !self.skipped.is_empty() {
            return Err(invalid("files named *.test.yaml hold scenarios, not processes"));
        }
        if self.files.is_empty() && pasted.is_none() {
            return Err(invalid("choose a file, or paste a process"));
        }
        let inputs = self.files.iter().map(|(name, content)| (name.as_str(), &content[..])).chain(pasted);
        Ok(inputs.fold(Deploy::new().strict(self.strict), |request, (name, content)| request.text(name, content)))
    }
}

pub(super) async fn show(visitor: Visitor) -> PageResult {
    require_admin(&visitor)?;
    render(&visitor, html! {}, &Upload::default()).await
}

pub(super) async fn deploy(visitor: Visitor, request: Request) -> PageResult {
    require_admin(&visitor)?;
    let headers = request.headers().clone();
    let (bytes, _room) = body::read(&visitor.app, request).await?;
    let mut buffered = Request::new(bytes.into());
    *buffered.headers_mut() = headers;
    DefaultBodyLimit::disable().apply(&mut buffered);
    let parts = Multipart::from_request(buffered, &()).await;
    let unreadable = |cause: String| invalid(format!("the upload cannot be read: {cause}"));
    let parts = parts.map_err(|error| unreadable(error.body_text()))?;
    let upload = Upload::read(parts).await.map_err(|error| unreadable(error.body_text()))?;
    visitor.check_csrf(&upload.csrf)?;
    let (engine, request) = (once::with_nonce(&visitor.engine, upload.request_id().as_deref()), upload.request());
    let skipped = upload.skipped.clone();
    let deployment = visitor.ask(move |visitor| {
        let before = engine.processes()?;
        Ok(deployed(&visitor.engine, &before, &engine.deploy(request?)?, &skipped))
    });
    let error = match deployment.await {
        Ok(outcome) => return render(&visitor, outcome, &Upload::default()).await,
        Err(error) => error,
    };
    let outcome = html! {
        p.error.summary role="alert" {
            "Nothing was deployed"
            @if error.diagnostics().is_empty() { ": " (error.message()) } "."
            @if !upload.files.is_empty() { " Choose the files again to try once more." }
        }
        (findings(error.diagnostics()))
    };
    let mut response = render(&visitor, outcome, &upload).await?;
    *response.status_mut() = crate::status(&error);
    Ok(response)
}

fn deployed(engine: &Engine, before: &[Process], loaded: &Loaded, skipped: &[String]) -> Markup {
    html! {
        @for deployed in &loaded.processes {
            @let is_new = !before.iter().any(|old| old.process == deployed.process && old.version >= deployed.version);
            p.notice role="status" {
                a href=(process_path(&deployed.process)) { (deployed.process) }
                @if is_new { " is deployed" } @else { " is unchanged: it was already deployed" }
                " as version " (deployed.version) "."
                @if is_new { (versions::notice(engine, &deployed.process)) }
            }
        }
        @for deployed in &loaded.decisions { (decision::notice(deployed)) }
        @if !skipped.is_empty() { p.muted { "Skipped, since they hold scenarios: " (skipped.join(", ")) } }
        (findings(&loaded.warnings))
    }
}

fn findings(diagnostics: &[Diagnostic]) -> Markup {
    html! { @for diagnostic in diagnostics { div.card { pre tabindex="0" { (diagnostic) } } } }
}

fn process_path(key: &str) -> String {
    format!("/admin/processes/{key}")
}

async fn render(visitor: &Visitor, outcome: Markup, typed: &Upload) -> PageResult {
    let engine = visitor.engine.clone();
    let (processes, decisions) = visitor.app.run(move || Ok((engine.processes()?, engine.decisions()?))).await?;
    let content = html! {
        (outcome)
        form.card method="post" action="/admin/deploy" enctype="multipart/form-data" {
            (visitor.csrf_field())
            (once::field())
            p.muted { "Decisions in YAML or DMN go here too. All are deployed, or none. A changed process gets a new version; running instances stay on theirs." }
            div.field {
                label for="files" { "Process files" }
                input #files type="file" name="files" multiple;
            }
            div.field {
                label for="text" { "Or paste a process" }
                // HTML drops the first line end, so this one keeps the line numbers of the text true.
                textarea #text .pre name="text" rows="10" spellcheck="false" { "\n" (typed.text) }
            }
            div.field {
                label {
                    input type="checkbox" name="strict" value="true" checked[typed.strict];
                    " Strict: refuse a process that is not shown to be sound"
                }
            }
            button #submit .button.primary { "Deploy" }
        }
        h2 { "Deployed processes" }
        @if processes.is_empty() { p.card.empty { "Nothing is deployed yet." } } @else { (table(&processes)) }
        @if !decisions.is_empty() { (decision::list(&decisions)) }
    };
    Ok(page(visitor, "Deploy", content))
}

fn table(processes: &[Process]) -> Markup {
    html! {
        div.card.scroll {
            table.table {
                thead { tr { th { "Process" } th { "Key" } th { "Version" } th { "Instances" } } }
                tbody {
                    @for process in processes {
                        tr {
                            td { a href=(process_path(&process.process)) { (process.name) } }
                            td { code { (process.process) } }
                            td { (process.version) }
                            td { a href={ "/admin?process=" (process.process) } { "List" } }
                        }
                    }
                }
            }
        }
    }
}
