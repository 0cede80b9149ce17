//! Both games, played to the end in a browser by several people.

use std::collections::{BTreeSet, HashMap};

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

    /// Types the beginning of a name into a user field, and takes the first person offered.
    fn pick(&self, selector: &str, letters: &str) {
        self.browser.type_into(selector, letters);
        self.browser.wait_until("!!document.querySelector('.popup:not([hidden]) [aria-selected=true]')");
        self.browser.click(".popup:not([hidden]) [aria-selected=true]");
    }

    /// Does something to the first task on an instance's page, which must go without the page being loaded again.
    #[track_caller]
    fn answer(&self, act: impl FnOnce()) {
        let card = self.browser.each(".task-card", "id").remove(0);
        self.browser.evaluate("window.stayed = true");
        act();
        self.browser.wait_until(&format!("!document.getElementById('{card}')"));
        assert_eq!(self.browser.evaluate("window.stayed"), true);
    }

    /// One click, on the button with this label.
    #[track_caller]
    fn press(&self, label: &str) {
        let buttons = "[...document.querySelector('.task-card').querySelectorAll('button')]";
        self.browser.evaluate(&format!("{buttons}.find(button => button.innerText == '{label}').dataset.next = ''"));
        self.answer(|| self.browser.click("[data-next]"));
    }

    fn fill_army(&self, army: [&str; 3]) {
        for (field, soldiers) in ["field1", "field2", "field3"].into_iter().zip(army) {
            self.browser.fill(field, soldiers);
        }
    }

    #[track_caller]
    fn everyone_reads(&self, game: &str, users: &[&str], result: &str) {
        for user in users {
            self.visit(user, game);
            self.shows(result);
            self.press("OK");
        }
    }

    #[track_caller]
    fn comes_to_show(&self, text: &str) {
        self.browser.wait_until(&format!("document.body.innerText.includes({})", json!(text)));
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
    table.pick("[name=player1]", "an");
    table.pick("[name=player2]", "bo");
    browser.follow(".generated button.primary");
    let game = format!("/instances/{}", id(&site.ask(&["instances"])[0]));
    table.shows("Anna against Boris");
    browser.fill("soldiers", "10");
    table.press("Open the round");

    table.visit("anna", &game);
    table.fill_army(["4", "5", "6"]);
    browser.wait_until("document.querySelector('.task-card .shown dd').innerText == '-5'");
    browser.click(".task-card button.primary");
    table.comes_to_show("must add up to 10");

    // Boris moves from elsewhere, which leaves Anna's form as it is.
    table.tokens_reach("move1 move2");
    let army = [("field1", "8"), ("field2", "1"), ("field3", "1")];
    site.signed_in("boris").submit(&format!("/tasks/{}", site.task_of("boris")), &army).is(303);
    table.tokens_reach("both_moved move1");
    assert_eq!(browser.each("input[name^=field]", "value"), ["4", "5", "6"]);

    table.fill_army(["2", "4", "4"]);
    table.press("Send the army");
    table.everyone_reads(&game, &["host", "anna", "boris"], "Anna wins the round");
    table.everyone_reads(&game, &["host", "anna", "boris"], "Anna scored 2 and Boris scored 0");
    table.shows("Anna wins the game");
    assert!(!browser.each(".badge.completed", "innerText").is_empty());
}

fn greed_is_started_and_cancelled(table: &Table) {
    let Table { browser, site, .. } = table;
    table.visit("anna", "/start/greed");
    table.pick(".item:first-child [name=players]", "bor");
    if browser.each(".items .item", "id").len() == 1 {
        browser.click("button[name=list-add]");
    }
    browser.type_into(".item:last-child [name=players]", "Anna\t");
    browser.follow(".generated button.primary");
    let game = &site.ask(&["instances", "--process", "greed"])[0];
    assert_eq!(game["variables"]["players"], json!(["boris", "anna"]), "{}", browser.text());

    table.visit("admin", &format!("/instances/{}", id(game)));
    browser.follow("a[href$='/cancel']");
    browser.follow("#submit");
    table.shows("The game was cancelled.");
    assert!(!browser.text().contains("is to throw"));
}

fn greed(table: &Table) {
    let Table { browser, site, .. } = table;
    // Only the operator may fix the dice.
    let game = id(&site.ask(&["start", "greed", "--values", r#"{"players": ["anna", "boris"]}"#, "--seed", SEED]));
    let page = format!("/instances/{game}");
    let (mut choices, mut player) = (0, Value::Null);
    for _ in 0..100 {
        let task = &site.ask(&["tasks"])[0];
        if task["node"] == "game_result" {
            break;
        }
        if task["assignee"] != player {
            player = task["assignee"].clone();
            table.visit(player.as_str().unwrap(), &page);
        }
        if task["node"] == "decide" {
            // Greedy once, and careful ever after.
            table.press(if choices == 0 { "Throw again" } else { "Stop" });
            choices += 1;
        } else {
            table.press("Throw");
        }
    }
    assert!(choices > 1);
    let variables = &site.ask(&["show", &game])["variables"];
    let winner = if variables["winner"] == "anna" { "Anna" } else { "Boris" };
    table.everyone_reads(&page, &["anna", "boris"], &format!("{winner} wins with"));
    assert_eq!(browser.each("tr.highlight", "cells[0].innerText"), [winner]);
    for total in variables["totals"].as_array().unwrap() {
        assert!(browser.each("td", "innerText").contains(&total.to_string()));
    }
    assert!(!browser.each(".badge.completed", "innerText").is_empty());
}

#[test]
fn in_the_demo_one_person_plays_all_sides_by_keyboard_while_another_window_is_somebody_else() {
    let Some(browser) = Browser::open() else { return };
    let table = Table { browser, site: Site::demo(), cookies: HashMap::new() };
    let Table { browser, site, .. } = &table;
    let boris = site.nobody();
    boris.submit("/sign-in", &[("user", "boris")]).is(303);
    let game = boris.submit("/start/greed", &[("players", "anna"), ("players", "boris")]).is(303).location.clone();

    table.go("/instances?as=anna");
    // The browser's cookie is now that of a window in which somebody else was chosen.
    browser.evaluate("fetch('/sign-in', { method: 'POST', body: new URLSearchParams({ user: 'sofia' }) })");
    browser.follow("a.title");
    assert_eq!(browser.evaluate("location.pathname + location.search"), format!("{game}?as=anna"));

    let mut turns = BTreeSet::new();
    while turns.len() < 2 {
        turns.insert(browser.each(".turn", "innerText").remove(0));
        browser.wait_until("!!document.activeElement.closest('.task-card')");
        table.answer(|| browser.type_into(":focus", "\u{e007}"));
    }
    assert_eq!(Vec::from_iter(turns), ["Boris's turn", "Your turn"]);
    table.shows("by Boris");
    assert_eq!(browser.each("main", "dataset.user"), ["anna"]);

    let spectator = format!("{game}?as=sofia");
    site.nobody().get(&spectator).shows("task-card");
    site.nobody().get(&format!("{spectator}&alone=1")).never_shows("task-card");
}

#[test]
fn a_page_says_when_it_has_lost_the_server() {
    let Some(browser) = Browser::open() else { return };
    let site = Site::demo();
    browser.go(&format!("{}/?as=anna", site.url));
    assert!(!browser.text().contains("connection to the server is lost"));
    drop(site);
    browser.wait_until("document.body.innerText.includes('connection to the server is lost')");
}
