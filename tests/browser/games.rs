//! Both games, played to the end in a browser by several people.

use std::collections::HashMap;

use serde_json::{Value, json};
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

/// With these dice, Greed is over in a few rounds.
const SEED: &str = "2";

/// People who take turns at one browser, each with their own cookies.
struct Table {
    browser: Browser,
    site: Site,
    cookies: HashMap<&'static str, Value>,
}

impl Table {
    fn go(&self, path: &str) {
        self.browser.go(&format!("{}{path}", self.site.url));
    }

    fn sign_in(&mut self, user: &'static str) {
        self.go("/sign-in");
        self.browser.fill("name", user);
        self.browser.fill("password", PASSWORD);
        self.browser.follow("#submit");
        self.cookies.insert(user, self.browser.cookies());
        self.browser.set_cookies(&json!([]));
    }

    fn visit(&self, user: &str, path: &str) {
        self.browser.set_cookies(&self.cookies[user]);
        self.go(path);
    }

    /// Opens a user's first task from their inbox.
    #[track_caller]
    fn open_task(&self, user: &str, name: &str) {
        self.visit(user, "/");
        self.browser.follow("a.task");
        self.shows(name);
    }

    fn choose(&self, name: &str, value: &str) {
        self.browser.click(&format!("select[name={name}] option[value={value}]"));
    }

    fn deploy_army(&self, army: [&str; 3]) {
        for (field, soldiers) in ["field1", "field2", "field3"].into_iter().zip(army) {
            self.browser.fill(field, soldiers);
        }
        self.browser.follow("#submit");
    }

    fn everyone_reads(&self, users: &[&str], result: &str) {
        for user in users {
            self.open_task(user, result);
            self.browser.follow("#submit");
        }
    }

    #[track_caller]
    fn shows(&self, text: &str) {
        let all = self.browser.text();
        assert!(all.contains(text), "{text:?} is not in:\n{all}");
    }

    #[track_caller]
    fn tokens_reach(&self, nodes: &str) {
        let shown = "[...document.querySelectorAll('[data-token-node]')].map(row => row.dataset.tokenNode)";
        self.browser.wait_until(&format!("{shown}.sort().join(' ') == '{nodes}'"));
    }
}

#[test]
fn both_games_are_played_in_a_browser() {
    let Some(browser) = Browser::open() else { return };
    let mut table = Table { browser, site: Site::new(&["host", "anna", "boris"]), cookies: HashMap::new() };
    for user in ["host", "anna", "boris", "admin"] {
        table.sign_in(user);
    }
    blotto(&table);
    greed_is_started_and_cancelled(&table);
    greed(&table);
}

fn blotto(table: &Table) {
    let Table { browser, site, .. } = table;
    table.visit("host", "/start");
    browser.follow("a[href='/start/blotto']");
    browser.fill("rounds", "1");
    table.choose("player1", "anna");
    table.choose("player2", "boris");
    browser.follow("#submit");
    let game = format!("/instances/{}", id(&site.ask(&["instances"])[0]));
    table.open_task("host", "Raise the armies");
    browser.fill("soldiers", "10");
    browser.follow("#submit");

    table.open_task("anna", "Deploy your army");
    table.deploy_army(["4", "5", "6"]);
    assert!(browser.each(".error", "innerText").concat().contains("must add up to 10"), "{}", browser.text());
    assert_eq!(browser.each("input[name^=field]", "value"), ["4", "5", "6"]);

    // Boris moves from elsewhere while the host watches.
    table.visit("host", &game);
    table.tokens_reach("move1 move2");
    browser.evaluate("window.stayed = true");
    let army = [("field1", "8"), ("field2", "1"), ("field3", "1")];
    site.signed_in("boris").submit(&format!("/tasks/{}", site.task_of("boris")), &army).is(303);
    table.tokens_reach("both_moved move1");
    assert_eq!(browser.evaluate("window.stayed"), true);

    table.open_task("anna", "Deploy your army");
    table.deploy_army(["2", "4", "4"]);
    table.everyone_reads(&["host", "anna", "boris"], "anna wins the round");
    table.everyone_reads(&["host", "anna", "boris"], "anna scored 2 and boris scored 0");
    table.visit("boris", &game);
    table.shows("anna wins the game");
    assert!(!browser.each(".badge.completed", "innerText").is_empty());
}

fn greed_is_started_and_cancelled(table: &Table) {
    let Table { browser, site, .. } = table;
    table.visit("anna", "/start/greed");
    browser.type_into(".item:first-child [name=players]", "boris");
    browser.click("button[name=list-add]");
    browser.type_into(".item:last-child [name=players]", "anna");
    browser.follow("#submit");
    let game = &site.ask(&["instances", "--process", "greed"])[0];
    assert_eq!(game["variables"]["players"], json!(["boris", "anna"]), "{}", browser.text());

    table.visit("admin", &format!("/instances/{}", id(game)));
    browser.follow("a[href$='/cancel']");
    browser.follow("#submit");
    assert!(!browser.each(".badge.cancelled", "innerText").is_empty());
}

fn greed(table: &Table) {
    let Table { browser, site, .. } = table;
    // Only the operator may fix the dice.
    let game = id(&site.ask(&["start", "greed", "--values", r#"{"players": ["anna", "boris"]}"#, "--seed", SEED]));
    let mut choices = 0;
    for _ in 0..100 {
        let task = &site.ask(&["tasks"])[0];
        if task["node"] == "game_result" {
            break;
        }
        table.visit(task["assignee"].as_str().unwrap(), &format!("/tasks/{}", id(task)));
        if task["node"] == "decide" {
            // Greedy once, and careful ever after.
            browser.click(&format!("input[name=again][value={}]", choices == 0));
            choices += 1;
        }
        browser.follow("#submit");
    }
    assert!(choices > 1);
    let variables = &site.ask(&["show", &game])["variables"];
    let winner = variables["winner"].as_str().expect("the game goes on");
    table.everyone_reads(&["anna", "boris"], &format!("{winner} wins with"));
    table.visit("anna", &format!("/instances/{game}"));
    table.shows(&format!("{winner} wins."));
    for total in variables["totals"].as_array().unwrap() {
        assert!(browser.each("td", "innerText").contains(&total.to_string()));
    }
    assert!(!browser.each(".badge.completed", "innerText").is_empty());
}
