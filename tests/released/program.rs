//! The program still has every released command, flag, route and JSON key.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

use regex::Regex;
use serde_json::Value as Json;
use tokenway_tests::Sandbox;

use crate::{read, read_json, sandbox};

fn texts(list: &Json) -> Vec<&str> {
    list.as_array().into_iter().flatten().map(|item| item.as_str().unwrap()).collect()
}

#[test]
fn every_command_takes_its_released_arguments_and_flags() {
    let sandbox = sandbox();
    let flag = Regex::new(r"(?m)^  (?:(-\w), |    )(--[\w-]+)( <)?").unwrap();
    let argument = Regex::new(r"(?m)^  ([<\[])\S*[>\]](\.\.\.)?(?: |$)").unwrap();
    for (command, released) in read_json("released/d59893a/commands.json").as_object().unwrap() {
        let words: Vec<&str> = command.split_whitespace().chain(["-h"]).collect();
        let help = sandbox.run(&words).exits(0).stdout.clone();

        let mut flags = Vec::new();
        for found in flag.captures_iter(&help) {
            let value = if found.get(3).is_some() { " VALUE" } else { "" };
            for name in [found.get(1), found.get(2)].into_iter().flatten() {
                flags.push(format!("{}{value}", name.as_str()));
            }
        }
        for flag in texts(&released["flags"]) {
            assert!(flags.iter().any(|found| found == flag), "`{command}` has lost {flag}");
        }

        let arguments: Vec<_> = argument.captures_iter(&help).collect();
        let released = texts(&released["arguments"]);
        assert!(arguments.len() >= released.len(), "`{command}` has lost an argument");
        for (place, found) in arguments.iter().enumerate() {
            let was = released.get(place).unwrap_or(&"optional");
            assert!(&found[1] == "[" || was.starts_with("required"), "`{command}` now requires {}", &found[0]);
            assert!(found.get(2).is_some() || !was.ends_with("..."), "`{command}` takes only one {}", &found[0]);
        }
    }
}

struct Server {
    child: Child,
    address: String,
    agent: ureq::Agent,
    _sandbox: Sandbox,
}

impl Server {
    fn start() -> Self {
        let sandbox = sandbox();
        let mut child = sandbox.command(&["serve", "--listen", "127.0.0.1:0"]).stderr(Stdio::null()).spawn().unwrap();
        let mut line = String::new();
        BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
        let address = line.trim().trim_start_matches("Listening on ").to_owned();
        let agent = ureq::Agent::config_builder().http_status_as_error(false).proxy(None).build().into();
        Self { child, address, agent, _sandbox: sandbox }
    }

    fn get(&self, path: &str) -> String {
        self.agent.get(format!("{}{path}", self.address)).call().unwrap().body_mut().read_to_string().unwrap()
    }

    /// No route takes TRACE, so the refusal lists what the path does take, and nothing is changed.
    fn methods(&self, path: &str) -> String {
        let path = path.replace(['{', '}'], "");
        let response = self.agent.trace(format!("{}{path}", self.address)).call().unwrap();
        response.headers().get("allow").map_or("", |methods| methods.to_str().unwrap()).to_owned()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

#[test]
fn every_route_takes_its_released_method() {
    let server = Server::start();
    let pages = read("released/d59893a/pages.txt");
    let api = read_json("released/d59893a/api.json");
    for route in pages.lines().chain(api.as_object().unwrap().keys().map(String::as_str)) {
        let (method, path) = route.split_once(' ').unwrap();
        assert!(server.methods(path).contains(method), "{route} is gone");
    }
}

/// The schema and all those that it is made of, with the items of a list standing for the list.
fn parts<'a>(document: &'a Json, schema: &'a Json) -> Vec<&'a Json> {
    let mut found = vec![schema];
    if let Some(reference) = schema["$ref"].as_str() {
        found.extend(parts(document, document.pointer(&reference[1..]).unwrap()));
    }
    if let Some(items) = schema.get("items") {
        found.extend(parts(document, items));
    }
    for word in ["allOf", "anyOf", "oneOf"] {
        for part in schema[word].as_array().into_iter().flatten() {
            found.extend(parts(document, part));
        }
    }
    found
}

/// `path` is as in `form.fields.name`.
fn has_key(document: &Json, schema: &Json, path: &str) -> bool {
    let (key, rest) = path.split_once('.').unwrap_or((path, ""));
    let mut inner = parts(document, schema).into_iter().filter_map(|part| part["properties"].get(key));
    inner.any(|inner| rest.is_empty() || has_key(document, inner, rest))
}

/// The tests of the API hold the server's answers to this description.
#[test]
fn the_api_describes_every_released_parameter_and_key() {
    let document: Json = serde_json::from_str(&Server::start().get("/api/v1/openapi.json")).unwrap();
    for (route, released) in read_json("released/d59893a/api.json").as_object().unwrap() {
        let (method, path) = route.split_once(' ').unwrap();
        let operation = &document["paths"][path][method.to_lowercase()];

        for name in texts(&released["parameters"]) {
            let mut parameters = operation["parameters"].as_array().into_iter().flatten();
            assert!(parameters.any(|parameter| parameter["name"] == name), "{route} has lost the parameter {name}");
        }

        let request = &operation["requestBody"]["content"]["application/json"]["schema"];
        for key in texts(&released["request"]) {
            assert!(has_key(&document, request, key), "{route} no longer takes {key}");
        }
        for part in parts(&document, request) {
            for key in texts(&part["required"]) {
                assert!(texts(&released["required"]).contains(&key), "{route} now requires {key}");
            }
        }

        let status = released["status"].as_str().unwrap();
        let Some(response) = operation["responses"].get(status) else { panic!("{route} no longer answers {status}") };
        for key in texts(&released["response"]) {
            let schema = &response["content"]["application/json"]["schema"];
            assert!(has_key(&document, schema, key), "{route} no longer gives {key}");
        }
    }
}
