//! Follows the README and the tutorial in an empty folder: saves their files, runs their commands and the README's
//! program, and compares what is printed with what the pages show.

#[path = "manual/links.rs"]
mod links;
#[path = "manual/standard_yaml.rs"]
mod standard_yaml;

use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::{env, fs};

use regex::Regex;
use tokenway_tests::{Sandbox, repository};

const README: &str = include_str!("../README.md");
const TUTORIAL: &str = include_str!("../docs/tutorial.md");
const ID: &str = r"\b[0-9a-f]{8}\b";

/// The README's program, with what it prints collected.
mod program {
    use std::cell::RefCell;

    thread_local!(static PRINTED: RefCell<Vec<String>> = RefCell::default());

    macro_rules! println {
        ($($argument:tt)*) => { PRINTED.with_borrow_mut(|lines| lines.push(format!($($argument)*))) };
    }

    include!("manual/readme.rs");

    pub fn run() -> Vec<String> {
        main().unwrap();
        PRINTED.take()
    }
}

/// A fenced block, and the prose around it.
struct Block<'a> {
    before: &'a str,
    language: &'a str,
    body: &'a str,
    after: &'a str,
}

fn blocks(page: &str) -> Vec<Block<'_>> {
    let parts: Vec<_> = page.split("```").collect();
    let block = |at: usize| {
        let (language, body) = parts[at].split_once('\n').unwrap();
        Block { before: parts[at - 1], language: language.trim(), body, after: parts[at + 1] }
    };
    (1..parts.len()).step_by(2).map(block).collect()
}

fn block<'a>(page: &'a str, language: &str) -> Block<'a> {
    blocks(page).into_iter().find(|block| block.language == language).unwrap()
}

/// The first group of each match.
fn find_all<'a>(pattern: &str, text: &'a str) -> Vec<&'a str> {
    Regex::new(pattern).unwrap().captures_iter(text).map(|found| found.get(1).unwrap().as_str()).collect()
}

fn sandbox() -> Sandbox {
    Sandbox::new(env!("CARGO_BIN_EXE_tokenway-under-test"))
}

/// The arguments of each line that begins with `program`.
fn commands<'a>(text: &'a str, program: &str) -> Vec<Vec<&'a str>> {
    let arguments = |line: &'a str| line.split_whitespace().take_while(|word| *word != "#").collect();
    text.lines().filter_map(|line| line.strip_prefix(program)).map(arguments).collect()
}

/// Output without its ids, times and padding, which differ from run to run.
fn steady(text: &str) -> String {
    let varying = Regex::new(&format!(r"{ID}|\d{{4}}-\d\d-\d\d [\d:]+ \(.*?\)")).unwrap();
    varying.replace_all(text, "_").split_whitespace().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_tutorial_works_as_written() {
    let mut sandbox = sandbox();
    let mut printed = String::new();
    // The ids on the page, and those of this run.
    let mut ids: HashMap<&str, String> = HashMap::new();
    for block in blocks(TUTORIAL) {
        match block.language {
            "yaml" => sandbox = sandbox.with(find_all("Save this as `(.+?)`", block.before)[0], block.body),
            "sh" => {
                let commands = commands(block.body, "tokenway ");
                assert_eq!(commands.len(), block.body.lines().count(), "{}", block.body);
                for command in commands {
                    let arguments: Vec<_> = command.iter().map(|&word| ids.get(word).map_or(word, |id| id)).collect();
                    printed = run_tutorial_command(&sandbox, &arguments, block.after);
                }
            }
            "text" => {
                assert_eq!(steady(&printed), steady(block.body));
                let id = format!("({ID})");
                for (shown, actual) in find_all(&id, block.body).into_iter().zip(find_all(&id, &printed)) {
                    assert_eq!(ids.entry(shown).or_insert_with(|| actual.to_owned()), actual);
                }
            }
            other => panic!("nothing tests a block of {other:?}"),
        }
    }
    sandbox.run(&["instances"]).exits(0).shows(&["leave", "running"]);

    let change = find_all("`(when: .+?)`", TUTORIAL);
    let misspelt = block(TUTORIAL, "yaml").body.replace(change[0], change[1]);
    sandbox.with("leave.yaml", &misspelt).run(&["check", "leave.yaml"]).exits(1).shows(&["did you mean", change[1]]);
}

fn run_tutorial_command(sandbox: &Sandbox, arguments: &[&str], prose: &str) -> String {
    let mut input = String::new();
    if arguments[0] == "play" {
        let answers = find_all("`(.+?)`", find_all("Answer (.+) and then press Enter", prose)[0]);
        let refused = find_all("Try `(.+?)`", prose)[0];
        sandbox.pipe(format!("{}\n{refused}\n", answers[0]), arguments).shows(&["must be at most"]);
        input = answers.join("\n") + "\n\n";
    }
    let ran = sandbox.pipe(input, arguments);
    ran.exits(0);
    match arguments {
        ["play", ..] => _ = ran.shows(&["Your leave is granted", "completed"]),
        [.., "-o", file] => assert!(fs::read_to_string(sandbox.path(file)).unwrap().contains("<svg")),
        _ => {}
    }
    ran.stdout
}

#[test]
fn the_readme_process_runs_in_the_terminal_and_in_its_program() {
    let process = block(README, "yaml");
    let sandbox = sandbox().with(find_all("Save it as `(.+?)`", process.after)[0], process.body);
    let [play] = &commands(README, "tokenway ")[..] else { panic!("the README has a command that nothing tests") };
    sandbox.pipe("yes\n\n", play).exits(0).shows(&["Approve 0", "pay", "completed"]);

    let source = block(README, "rust").body;
    assert_eq!(source, include_str!("manual/readme.rs"), "tests/manual/readme.rs must be a copy of the README's Rust");
    // The program names its file by a relative path. No other test here depends on the working folder.
    env::set_current_dir(sandbox.path("")).unwrap();
    let printed = program::run();
    env::set_current_dir(repository("")).unwrap();
    assert_eq!(printed, find_all(r"// (.+\S)", source));
}

#[test]
fn the_library_guide_quotes_the_tested_service() {
    let words = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
    let service = words(include_str!("../examples/service.rs"));
    let (guide, _) = include_str!("../docs/library.md").split_once("\n## Values").unwrap();
    assert_eq!(block(guide, "yaml").body, include_str!("../examples/invoice.yaml"));
    let quotes: Vec<_> = blocks(guide).into_iter().filter(|block| block.language == "rust").collect();
    assert!(quotes.len() >= 5);
    for quote in quotes {
        assert!(service.contains(&words(quote.body)), "examples/service.rs does not have:\n{}", quote.body);
    }
}

#[test]
fn the_readme_opens_with_a_game_and_a_server_that_run() {
    let sandbox = sandbox();
    sandbox.run(&["init"]).exits(0);
    let [play, serve] = &commands(README, "cargo run -- ")[..] else { panic!("expected play and serve") };
    assert!(repository(play[1]).is_file());
    sandbox.pipe("anna,boris\n", play).exits(0).shows(&["Greed", "Throw all six dice"]);

    let mut server = sandbox.command(serve).args(["--listen", "127.0.0.1:0"]).spawn().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines().map_while(Result::ok);
    let url = lines.find_map(|line| find_all(r"(http://127\.0\.0\.1:\d+)", &line).first().map(|url| url.to_string()));
    let agent = ureq::Agent::config_builder().proxy(None).build().new_agent();
    let page = url.map(|url| agent.get(url).call().and_then(|mut response| response.body_mut().read_to_string()));
    server.kill().unwrap();
    server.wait().unwrap();
    assert!(page.expect("the server printed no address").unwrap().contains("anna"));
}
