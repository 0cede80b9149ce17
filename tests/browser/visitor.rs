//! A visitor without a browser: plain requests that keep cookies and follow no redirect.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{BufRead, BufReader};
use std::time::Duration;

use regex::Regex;
use ureq::http::Response;
use ureq::{Agent, Body};

pub fn agent() -> Agent {
    let config = Agent::config_builder().proxy(None).http_status_as_error(false).max_redirects(0);
    config.timeout_global(Some(Duration::from_secs(60))).build().into()
}

pub struct Visitor {
    url: String,
    agent: Agent,
    cookies: RefCell<BTreeMap<String, String>>,
}

impl Visitor {
    pub fn new(url: &str) -> Self {
        Self { url: url.to_owned(), agent: agent(), cookies: RefCell::default() }
    }

    fn cookie_header(&self) -> String {
        self.cookies.borrow().iter().map(|(name, value)| format!("{name}={value}")).collect::<Vec<_>>().join("; ")
    }

    fn read(&self, path: &str, mut response: Response<Body>) -> Page {
        for cookie in response.headers().get_all("set-cookie") {
            let (name, value) = cookie.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            self.cookies.borrow_mut().insert(name.to_owned(), value.to_owned());
        }
        let header = |name| response.headers().get(name).map_or("", |value| value.to_str().unwrap()).to_owned();
        let (location, is_stream) = (header("location"), header("content-type").starts_with("text/event-stream"));
        let html = if is_stream { String::new() } else { response.body_mut().read_to_string().unwrap() };
        Page { path: path.to_owned(), status: response.status().as_u16(), location, html }
    }

    fn request(&self, path: &str) -> Response<Body> {
        self.agent.get(format!("{}{path}", self.url)).header("cookie", self.cookie_header()).call().unwrap()
    }

    /// An event stream's content is left unread.
    pub fn get(&self, path: &str) -> Page {
        self.read(path, self.request(path))
    }

    /// The events of a stream as they come, each with all its lines and the comments before it.
    pub fn events(&self, path: &str) -> impl Iterator<Item = String> + use<> {
        let response = self.request(path);
        assert_eq!(response.status(), 200);
        let mut lines = BufReader::new(response.into_body().into_reader()).lines().map_while(Result::ok);
        std::iter::from_fn(move || {
            let mut event = String::new();
            while !(event.contains("data:") && event.ends_with("\n\n")) {
                event += &(lines.next()? + "\n");
            }
            Some(event)
        })
    }

    /// Sends exactly these fields.
    pub fn post(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let request = self.agent.post(format!("{}{path}", self.url)).header("cookie", self.cookie_header());
        self.read(path, request.send_form(fields.iter().copied()).unwrap())
    }

    /// Posts as a browser would for another site's page.
    pub fn post_from_elsewhere(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        let request = self.agent.post(format!("{}{path}", self.url)).header("sec-fetch-site", "cross-site");
        self.read(path, request.send_form(fields.iter().copied()).unwrap())
    }

    /// Empty unless the visitor is signed in.
    pub fn csrf(&self) -> String {
        self.get("/").find(r#"name="csrf-token" value="([^"]*)""#).pop().unwrap_or_default()
    }

    /// Sends these fields and the CSRF token.
    pub fn submit(&self, path: &str, fields: &[(&str, &str)]) -> Page {
        self.post(path, &[&[("csrf-token", self.csrf().as_str())], fields].concat())
    }

    pub fn sign_in(&self, name: &str, password: &str) -> Page {
        self.submit("/sign-in", &[("name", name), ("password", password)])
    }

    /// Sends the deploy form. A part's name may be followed by `"; filename="NAME`.
    pub fn upload(&self, csrf: &str, parts: &[(&str, &str)]) -> Page {
        let part = |(name, content): &(&str, &str)| {
            format!("--boundary\r\nContent-Disposition: form-data; name=\"{name}\"\r\n\r\n{content}\r\n")
        };
        let body = [("csrf-token", csrf)].iter().chain(parts).map(part).collect::<String>() + "--boundary--\r\n";
        let request = self.agent.post(format!("{}/admin/deploy", self.url)).header("cookie", self.cookie_header());
        self.read("/admin/deploy", request.content_type("multipart/form-data; boundary=boundary").send(body).unwrap())
    }
}

pub struct Page {
    pub path: String,
    pub status: u16,
    pub location: String,
    pub html: String,
}

impl Page {
    #[track_caller]
    pub fn is(&self, status: u16) -> &Self {
        assert_eq!(self.status, status, "{} {}\n{}", self.path, self.location, self.html);
        self
    }

    #[track_caller]
    pub fn leads_to(&self, prefix: &str) {
        assert!(self.is(303).location.starts_with(prefix), "{} leads to {}", self.path, self.location);
    }

    #[track_caller]
    pub fn shows(&self, text: &str) -> &Self {
        assert!(self.html.contains(text), "{text:?} is not in {}:\n{}", self.path, self.html);
        self
    }

    #[track_caller]
    pub fn never_shows(&self, text: &str) -> &Self {
        assert!(!self.html.contains(text), "{text:?} is in {}:\n{}", self.path, self.html);
        self
    }

    /// The first group of each match.
    pub fn find(&self, pattern: &str) -> Vec<String> {
        Regex::new(pattern).unwrap().captures_iter(&self.html).map(|found| found[1].to_owned()).collect()
    }
}
