//! Who gets which page, and what protects forms and passwords.

use std::time::{Duration, Instant};

use tokenway_tests::id;

use crate::site::{PASSWORD, Site};

/// Sent to the sign-in page.
const AWAY: u16 = 303;

const FRESH: &str = "a fresh password";

/// Its task is offered to anyone.
const CHORE: &str = "
process: chore
nodes:
  start: { type: start, next: sweep }
  sweep: { type: user_task, next: done }
  done: { type: end }
";

#[test]
fn every_page_as_each_kind_of_visitor() {
    let site = Site::new(&["host", "vera"]);
    let (game, task) = (site.start_blotto(), site.task_of("host"));
    let visitors = [site.nobody(), site.signed_in("vera"), site.signed_in("host"), site.signed_in("admin")];
    // Nobody, a stranger, a participant and an admin.
    let pages = [
        ("/", [AWAY, 200, 200, 200]),
        ("/events", [AWAY, 200, 200, 200]),
        ("/password", [AWAY, 200, 200, 200]),
        ("/start", [AWAY, 200, 200, 200]),
        ("/start/blotto", [AWAY, 200, 200, 200]),
        ("/start/unknown", [AWAY, 404, 404, 404]),
        (&format!("/tasks/{task}"), [AWAY, 403, 200, 200]),
        ("/tasks/nonsense", [AWAY, 404, 404, 404]),
        ("/instances", [AWAY, 200, 200, 200]),
        ("/instances/nonsense", [AWAY, 404, 404, 404]),
        (&format!("/instances/{game}"), [AWAY, 404, 200, 200]),
        (&format!("/instances/{game}/events"), [AWAY, 404, 200, 200]),
        ("/admin", [AWAY, 403, 403, 200]),
        ("/admin?status=nonsense", [AWAY, 403, 403, 422]),
        ("/absences", [AWAY, 200, 200, 200]),
        ("/admin/absences", [AWAY, 403, 403, 200]),
        ("/admin/groups", [AWAY, 403, 403, 200]),
        ("/admin/people", [AWAY, 403, 403, 200]),
        ("/admin/person?user=host", [AWAY, 403, 403, 200]),
        ("/admin/tasks", [AWAY, 403, 403, 200]),
        ("/admin/instances.csv", [AWAY, 403, 403, 200]),
        ("/admin/incidents", [AWAY, 403, 403, 200]),
        ("/admin/deploy", [AWAY, 403, 403, 200]),
        ("/admin/processes/blotto", [AWAY, 403, 403, 200]),
        ("/admin/processes/unknown", [AWAY, 403, 403, 404]),
        (&format!("/admin/instances/{game}/cancel"), [AWAY, 403, 403, 200]),
    ];
    for (path, expected) in pages {
        assert_eq!(visitors.each_ref().map(|visitor| visitor.get(path).status), expected, "{path}");
        visitors[0].get(path).leads_to("/sign-in");
    }
    visitors[2].get(&format!("/instances/{game}")).never_shows("/admin");
    for list in ["/", "/instances"] {
        visitors[1].get(list).never_shows(&game).never_shows(&task);
    }
}

#[test]
fn every_form_needs_the_right_visitor_and_their_own_token() {
    let site = Site::new(&["host", "vera"]);
    let (game, task) = (site.start_blotto(), site.task_of("host"));
    let incident = id(&site.ask(&["start", "fragile"])["incidents"][0]);
    let (nobody, stranger) = (site.nobody(), site.signed_in("vera"));
    let (host, admin) = (site.signed_in("host"), site.signed_in("admin"));
    admin.upload(&admin.csrf(), &[("text", CHORE)]).is(200);
    site.ask(&["start", "chore"]);
    let chore = site.task_of("vera");
    let state = || (site.ask(&["instances"]), site.ask(&["tasks"]), site.ask(&["history", &game]));

    let (strangers_token, text) = (stranger.csrf(), CHORE.replace("chore", "new"));
    let process = [("text", text.as_str())];
    nobody.upload("", &process).leads_to("/sign-in");
    stranger.upload(&strangers_token, &process).is(403);
    admin.upload("", &process).is(403);
    admin.upload(&strangers_token, &process).is(403);
    admin.get("/admin/processes/new").is(404);

    // Each with whom it is for, and what the others who are signed in get.
    let forms = [
        (format!("/admin/instances/{game}/variables"), vec![("name", "score1"), ("value", "1")], &admin, Some(403)),
        (format!("/tasks/{chore}/claim"), vec![], &host, None),
        (format!("/tasks/{chore}/release"), vec![], &host, Some(403)),
        (format!("/admin/tasks/{task}/assign"), vec![("user", "host")], &admin, Some(403)),
        (format!("/tasks/{task}/delegate"), vec![("user", "gleb")], &host, Some(403)),
        ("/admin/people".to_owned(), vec![("name", "zoe"), ("kind", "admin")], &admin, Some(403)),
        ("/admin/person?user=zoe".to_owned(), vec![("command", "remove-account")], &admin, Some(403)),
        ("/admin/groups?group=a".to_owned(), vec![("command", "add"), ("user", "vera")], &admin, Some(403)),
        (format!("/admin/incidents/{incident}/retry"), vec![("values", r#"{"divisor": 1}"#)], &admin, Some(403)),
        (format!("/tasks/{task}"), vec![("soldiers", "9")], &host, Some(403)),
        (format!("/admin/instances/{game}/cancel"), vec![], &admin, Some(403)),
        ("/start/blotto".to_owned(), vec![("rounds", "1"), ("player1", "anna"), ("player2", "boris")], &host, None),
        ("/password".to_owned(), vec![("current", PASSWORD), ("new", FRESH), ("again", FRESH)], &host, None),
        ("/sign-out".to_owned(), vec![], &host, None),
    ];
    for (path, fields, owner, others_get) in &forms {
        let before = state();
        nobody.submit(path, fields).leads_to("/sign-in");
        owner.post(path, fields).is(403);
        owner.post(path, &[&[("csrf-token", strangers_token.as_str())], &fields[..]].concat()).is(403);
        if let Some(status) = *others_get {
            stranger.submit(path, fields).is(status);
        }
        if path.starts_with("/admin") {
            host.submit(path, fields).is(403);
        }
        assert_eq!(state(), before, "{path}");
        owner.submit(path, fields).is(303);
    }
    host.get("/").leads_to("/sign-in");
}

#[test]
fn signing_out_works_from_a_tab_opened_before_a_password_change() {
    let site = Site::new(&["anna"]);
    let anna = site.signed_in("anna");
    let old_token = anna.csrf();
    anna.submit("/password", &[("current", PASSWORD), ("new", FRESH), ("again", FRESH)]).is(303);
    anna.post("/sign-out", &[("csrf-token", &old_token)]).leads_to("/sign-in");
    anna.get("/").leads_to("/sign-in");
}

#[test]
fn signing_in_is_refused_from_other_sites_and_slowed_after_ten_failures() {
    let site = Site::new(&["anna"]);
    let visitor = site.nobody();
    visitor.post_from_elsewhere("/sign-in", &[("name", "anna"), ("password", PASSWORD)]).is(403);
    for name in ["anna", "nobody"] {
        for _ in 0..10 {
            visitor.sign_in(name, "a wrong guess").is(401).never_shows("a wrong guess");
        }
        // Guessing side by side gains nothing.
        let began = Instant::now();
        std::thread::scope(|scope| {
            for _ in 0..3 {
                scope.spawn(|| site.nobody().sign_in(name, "a wrong guess").is(429).status);
            }
        });
        assert!(began.elapsed() >= Duration::from_secs(2));
    }
    visitor.get("/").leads_to("/sign-in");
    site.signed_in("anna").get("/").is(200);
    site.sandbox.pipe(PASSWORD, &["user", "password", "anna"]).exits(0);
    visitor.sign_in("anna", "a wrong guess").is(401);
    visitor.sign_in("anna", PASSWORD).is(303);
}

#[test]
fn a_strangers_guesses_are_not_held_against_a_browser_that_has_signed_in_before() {
    let site = Site::new(&["vera"]);
    let (admin, stranger) = (site.signed_in("admin"), site.signed_in("vera"));
    admin.submit("/sign-out", &[]).is(303);
    for _ in 0..10 {
        stranger.sign_in("admin", "a wrong guess").is(401);
    }
    stranger.sign_in("admin", "a wrong guess").is(429);
    // The known browser has ten tries of its own, and no more.
    admin.sign_in("admin", "a slip").is(401);
    admin.sign_in("admin", PASSWORD).is(303);
    admin.submit("/password", &[("current", PASSWORD), ("new", FRESH), ("again", FRESH)]).is(303);
    for _ in 0..10 {
        admin.sign_in("admin", "a slip").is(401);
    }
    admin.sign_in("admin", "a slip").is(429);
    stranger.sign_in("admin", "a wrong guess").is(401);
}

#[test]
fn changing_a_password_needs_the_current_one_and_ends_the_other_sessions() {
    let site = Site::new(&["anna"]);
    let (here, elsewhere) = (site.signed_in("anna"), site.signed_in("anna"));
    let change = |current, again| here.submit("/password", &[("current", current), ("new", FRESH), ("again", again)]);
    change("a wrong guess", FRESH).is(403).shows("current password is wrong").never_shows("a wrong guess");
    change(PASSWORD, "frehs").is(422).shows("differ");
    here.submit("/password", &[("current", PASSWORD), ("new", "1"), ("again", "1")]).is(422).shows("at least 8");
    elsewhere.get("/").is(200);
    change(PASSWORD, FRESH).is(303);
    here.get("/").is(200);
    elsewhere.get("/").leads_to("/sign-in");
    elsewhere.sign_in("anna", PASSWORD).is(401);
    elsewhere.sign_in("anna", FRESH).is(303);
}

#[test]
fn only_the_demo_lets_people_in_without_a_password() {
    let (demo, site) = (Site::demo(), Site::new(&["anna"]));
    let guest = demo.nobody();
    guest.submit("/sign-in", &[("user", "anna")]).is(303);
    guest.get("/admin").is(403);
    guest.post("/switch-user", &[("user", "admin")]).is(403);
    guest.submit("/switch-user", &[("user", "admin")]).is(303);
    guest.get("/admin").is(200).shows("/switch-user");

    let (nobody, anna) = (site.nobody(), site.signed_in("anna"));
    nobody.submit("/sign-in", &[("user", "admin")]).is(401);
    nobody.submit("/switch-user", &[("user", "admin")]).leads_to("/sign-in");
    nobody.get("/admin").leads_to("/sign-in");
    anna.submit("/switch-user", &[("user", "admin")]).is(404);
    anna.get("/admin").is(403);
    anna.get("/admin?as=admin").is(403);
    nobody.get("/admin?as=admin").leads_to("/sign-in");
    anna.get("/").is(200).never_shows("/switch-user");
}
