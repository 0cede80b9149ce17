//! Signing in and out, and the cookies that hold a session and mark a browser as known.

use axum::extract::{Request, State};
use axum::http::{HeaderMap, HeaderValue, Uri, header};
use axum::response::{IntoResponse, Redirect, Response};
use maud::html;
use tokenway::{Error, ErrorCode};

use super::demo::Window;
use super::parts::{query, sentence};
use super::visitor::{CSRF_FIELD, check_origin, digest, first, read_fields};
use super::{PageResult, Visitor, demo, frame};
use crate::{App, guesses};

const COOKIE: &str = "tokenway_session";
const DEVICE_COOKIE_SECONDS: u32 = 365 * 24 * 3600;

pub(super) fn token(headers: &HeaderMap) -> Option<String> {
    cookie(headers, COOKIE)
}

fn cookie(headers: &HeaderMap, name: &str) -> Option<String> {
    // Not `to_str`: another program's cookie on this host may hold any bytes.
    headers.get_all(header::COOKIE).iter().find_map(|line| {
        let line = String::from_utf8_lossy(line.as_bytes());
        line.split(';').find_map(|cookie| Some(cookie.trim().strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    })
}

/// Sets the cookie, or with no token removes it, and goes to a page.
pub(super) fn redirect(app: &App, token: Option<&str>, to: &str) -> Response {
    let secure = if app.secure_cookies { "; Secure" } else { "" };
    let expiry = if token.is_none() { "; Max-Age=0" } else { "" };
    let cookie = format!("{COOKIE}={}; Path=/; HttpOnly; SameSite=Lax{secure}{expiry}", token.unwrap_or_default());
    ([(header::SET_COOKIE, cookie)], Redirect::to(to)).into_response()
}

/// Each account has its own, since several people may use one browser.
fn device_cookie(name: &str) -> String {
    format!("tokenway_device_{}", &digest(name)[..8])
}

async fn device_token(app: &App, name: &str) -> tokenway::Result<Option<String>> {
    let (engine, name) = (app.engine.clone(), name.to_owned());
    app.run(move || engine.device_token(&name)).await
}

async fn is_known_browser(app: &App, headers: &HeaderMap, name: &str) -> tokenway::Result<bool> {
    let Some(shown) = cookie(headers, &device_cookie(name)) else { return Ok(false) };
    // Digests are compared, so the time that it takes says nothing about the token.
    Ok(device_token(app, name).await?.is_some_and(|token| digest(&token) == digest(&shown)))
}

/// Like [`redirect`], for someone who has just given their password. Their browser is known from now on.
pub(super) async fn welcome(app: &App, name: &str, session: &str, to: &str) -> PageResult {
    let mut response = redirect(app, Some(session), to);
    if let Some(token) = device_token(app, name).await? {
        let secure = if app.secure_cookies { "; Secure" } else { "" };
        let attributes = format!("Path=/sign-in; HttpOnly; SameSite=Lax; Max-Age={DEVICE_COOKIE_SECONDS}{secure}");
        let cookie = HeaderValue::try_from(format!("{}={token}; {attributes}", device_cookie(name)));
        response.headers_mut().append(header::SET_COOKIE, cookie.expect("the name and the token are hexadecimal"));
    }
    Ok(response)
}

/// The address if it is a path on this site, or else the first page. Browsers read `\` as `/`, and skip tabs.
pub(super) fn local(address: Option<&str>) -> &str {
    let is_plain = |path: &str| path.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\');
    address.filter(|path| path.starts_with('/') && !path.starts_with("//") && is_plain(path)).unwrap_or("/")
}

pub(super) async fn show(State(app): State<App>, uri: Uri) -> PageResult {
    let next = query(&uri.to_string(), "next");
    let next = local(next.as_deref());
    if app.demo { demo::welcome(&app, next).await } else { Ok(page(next, "", None)) }
}

pub(super) async fn sign_in(State(app): State<App>, request: Request) -> PageResult {
    check_origin(request.headers())?;
    let headers = request.headers().clone();
    let (fields, _room) = read_fields(&app, request).await?;
    let field = |name| first(&fields, name).unwrap_or_default();
    let next = local(first(&fields, "next"));
    if let Some(user) = first(&fields, "user").filter(|_| app.demo) {
        return demo::enter(&app, &Window::default(), user, next).await;
    }
    let name = field("name").trim();
    let is_known = is_known_browser(&app, &headers, name).await?;
    match guesses::sign_in(&app, name, field("password"), is_known).await {
        Ok(token) => welcome(&app, name, &token, next).await,
        Err(error) if matches!(error.code(), ErrorCode::Unauthenticated | ErrorCode::Limit) => {
            Ok((crate::status(&error), page(next, field("name"), Some(&error))).into_response())
        }
        Err(error) => Err(error.into()),
    }
}

/// Takes the token of any of the person's pages, since a tab may be older than the session that it ends.
pub(super) async fn sign_out(visitor: Visitor, request: Request) -> PageResult {
    let (fields, _room) = read_fields(&visitor.app, request).await?;
    visitor.check_same_person(first(&fields, CSRF_FIELD).unwrap_or_default())?;
    // In the demo, other windows may share the session.
    if !visitor.app.demo {
        visitor.ask(|visitor| visitor.app.engine.sign_out(&visitor.session)).await?;
    }
    Ok(redirect(&visitor.app, None, "/sign-in"))
}

fn page(next: &str, name: &str, refusal: Option<&Error>) -> Response {
    let content = html! {
        h1 { "Sign in" }
        form method="post" action="/sign-in" {
            @if let Some(refusal) = refusal { p.error.summary role="alert" { (sentence(refusal.message())) } }
            input type="hidden" name="next" value=(next);
            .field {
                label for="name" { "Name" }
                input #name name="name" value=(name) autocomplete="username" autocapitalize="none" required
                    autofocus[name.is_empty()];
            }
            .field {
                label for="password" { "Password" }
                input #password type="password" name="password" autocomplete="current-password" required
                    autofocus[!name.is_empty()];
            }
            button #submit.button.primary { "Sign in" }
        }
        p.muted.footnote {
            "No account yet? Whoever runs this server makes the first one with "
            code { "tokenway user add NAME --admin" } "."
        }
    };
    frame::bare("Sign in", content)
}

#[cfg(test)]
mod tests {
    use super::local;

    #[test]
    fn only_paths_on_this_site_are_returned_to() {
        assert_eq!(local(Some("/instances?after=1")), "/instances?after=1");
        for elsewhere in ["", "//example.test", "/\\example.test", "/\t/example.test", "https://example.test", "/a\nb"]
        {
            assert_eq!(local(Some(elsewhere)), "/", "{elsewhere:?}");
        }
    }
}
