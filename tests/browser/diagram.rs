//! The diagram of an instance: how large it is, what is in view, and what a live update leaves alone.

use serde_json::json;
use tokenway_tests::id;

use crate::site::{PASSWORD, Site};
use crate::webdriver::Browser;

/// The size on the screen of the smallest label, in the drawing or of a lane.
const SMALLEST_LABEL: &str = "Math.min(...[...document.querySelectorAll('.diagram text, .lanes p')].map(label => \
                              parseFloat(getComputedStyle(label).fontSize) * (label.ownerSVGElement?.getScreenCTM().a ?? 1)))";
const POSITION: &str = "(box => [box.scrollLeft, box.scrollTop])(document.querySelector('.diagram'))";
const IS_FULL: &str = "(viewer => viewer.width == innerWidth && viewer.height == innerHeight)\
                       (document.querySelector('.viewer').getBoundingClientRect())";

/// A round of Blotto between Anna and Boris, whose armies are raised, as its host sees it.
struct Game {
    browser: Browser,
    site: Site,
}

impl Game {
    fn open(width: u32, height: u32) -> Option<Self> {
        let game = Self { browser: Browser::open()?, site: Site::new(&["host"]) };
        let screen = json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 500 });
        game.browser.devtools("Emulation.setDeviceMetricsOverride", screen);
        let instance = game.site.start_blotto();
        game.complete("host", r#"{"soldiers": 3}"#);
        game.browser.go(&format!("{}/instances/{instance}?kept=1", game.site.url));
        game.browser.fill("name", "host");
        game.browser.type_into("input[name=password]", &format!("{PASSWORD}\n"));
        game.browser.wait_until("!!document.querySelector('.zoomable')");
        Some(game)
    }

    fn complete(&self, user: &str, values: &str) {
        self.site.ask(&["--as", user, "complete", &self.site.task_of(user), "--values", values]);
    }

    /// Makes a player's move, and waits until the page shows it.
    fn deploy(&self, user: &str) {
        self.browser.evaluate("document.querySelector('.diagram').isOld = true");
        self.complete(user, r#"{"field1": 1, "field2": 1, "field3": 1}"#);
        self.browser.wait_until("!document.querySelector('.diagram').isOld");
    }

    fn label_size(&self) -> f64 {
        self.browser.evaluate(SMALLEST_LABEL).as_f64().unwrap()
    }

    /// Whether both ends of an element are on the screen, with nothing over them.
    fn is_in_view(&self, selector: &str) -> bool {
        let check = "(found => { const { left, right, top, bottom } = found.getBoundingClientRect(); \
                     return [[left + 6, top + 6], [right - 6, bottom - 6]] \
                     .every(point => found.contains(document.elementFromPoint(...point))) })";
        self.browser.evaluate(&format!("{check}(document.querySelector({}))", json!(selector))) == json!(true)
    }

    fn mouse(&self, kind: &str, x: u32, y: u32) {
        let event = json!({ "type": kind, "x": x, "y": y, "button": "left", "buttons": 1, "clickCount": 1 });
        self.browser.devtools("Input.dispatchMouseEvent", event);
    }

    fn touch(&self, kind: &str, xs: &[u32]) {
        let points: Vec<_> = xs.iter().map(|x| json!({ "x": x, "y": 420 })).collect();
        self.browser.devtools("Input.dispatchTouchEvent", json!({ "type": kind, "touchPoints": points }));
    }
}

#[test]
fn full_screen_zoom_and_pan_survive_live_updates() {
    let Some(game) = Game::open(1920, 1080) else { return };
    let browser = &game.browser;
    browser.click("[data-control=full]");
    browser.wait_until(&format!("{IS_FULL} && !!document.fullscreenElement"));
    let readable = game.label_size();
    assert!(readable >= 18.0, "{readable}");
    assert!(game.is_in_view("[data-node=move1]") && game.is_in_view(".lanes .active p"));
    assert_eq!(browser.each(".lanes b", "textContent"), ["The host", "Anna", "Boris"]);

    browser.click("[data-control=in]");
    browser.type_into(".diagram", "++");
    let (zoomed, before) = (game.label_size(), browser.evaluate(POSITION));
    assert!(zoomed > readable * 1.9, "{zoomed}");
    game.mouse("mousePressed", 900, 600);
    game.mouse("mouseMoved", 700, 550);
    game.mouse("mouseReleased", 700, 550);
    let panned = browser.evaluate(POSITION);
    assert_eq!(panned[0].as_f64().unwrap() - before[0].as_f64().unwrap(), 200.0);

    game.deploy("anna");
    assert_eq!((game.label_size(), browser.evaluate(POSITION)), (zoomed, panned));
    assert_eq!(browser.evaluate("document.activeElement.dataset.control"), "diagram");
    let tokens = browser.each(".tokens", "textContent").concat();
    assert!(tokens.contains("Parallel join") && tokens.contains("Waits for Boris"), "{tokens}");
    assert!(["both_moved", "move2", "boris"].iter().all(|id| !tokens.contains(id)), "{tokens}");

    // The wheel reaches only what is inside the real window, which is smaller than the emulated screen.
    let wheel = json!({ "type": "mouseWheel", "x": 400, "y": 300, "deltaX": 0, "deltaY": 100 });
    browser.devtools("Input.dispatchMouseEvent", wheel);
    browser.wait_until(&format!("{SMALLEST_LABEL} < {zoomed} - 1"));

    browser.click("[data-control=reset]");
    game.deploy("boris");
    assert_eq!(browser.evaluate("document.activeElement.dataset.control"), "reset");
    assert_eq!(browser.each(".diagram", "dataset.level"), [".report_round"]);
    browser.click(".levels a");
    browser.wait_until("document.querySelector('.diagram').dataset.level == '.'");
    assert_eq!(browser.evaluate("location.search"), "?kept=1&level=.");
    assert_eq!(browser.evaluate(&format!("{IS_FULL} && !!document.fullscreenElement")), true);
    browser.type_into(".diagram", "f");
    browser.wait_until(&format!("!{IS_FULL} && !document.fullscreenElement"));
}

#[test]
fn a_phone_shows_the_token_and_whose_it_is_in_the_dark() {
    let Some(game) = Game::open(390, 844) else { return };
    let browser = &game.browser;
    let dark = json!({ "features": [{ "name": "prefers-color-scheme", "value": "dark" }] });
    browser.devtools("Emulation.setEmulatedMedia", dark);
    game.deploy("anna");
    browser.evaluate("document.querySelector('.diagram').scrollIntoView({ block: 'center' })");
    assert!(game.label_size() >= 12.0, "{}", game.label_size());
    assert!(game.is_in_view("[data-node=move2]") && game.is_in_view(".lanes li:last-child p"));
    assert_eq!(browser.each(".lanes li:last-child", "textContent"), ["Player 2 Boris"]);
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 390);

    // A colour that the style sheet does not know would stay as it is in the light theme.
    let unthemed = "['fill', 'stroke'].flatMap(paint => [...document.querySelectorAll(`.diagram [${paint}^='#']`)] \
                    .filter(part => { \
                      const own = Object.assign(new Option().style, { color: part.getAttribute(paint) }).color; \
                      return own == getComputedStyle(part)[paint] }).map(part => part.getAttribute(paint)))";
    assert_eq!(browser.evaluate(unthemed), json!([]));

    game.touch("touchStart", &[180, 240]);
    game.touch("touchMove", &[130, 290]);
    game.touch("touchEnd", &[]);
    browser.wait_until(&format!("{SMALLEST_LABEL} > 24"));
}

#[test]
fn the_diagram_follows_a_token_into_a_call_and_a_subprocess_without_names() {
    let site = Site::new(&[]);
    let outer = "{ process: outer, nodes: { s: { type: start, next: c }, c: { type: call, process: inner, next: e }, \
                 e: { type: end } } }";
    let inner = "
process: inner
nodes:
  s: { type: start, next: cool_down }
  cool_down:
    type: subprocess
    next: e
    nodes: { a: { type: start, next: one_day }, one_day: { type: catch, after: 1d, next: z }, z: { type: end } }
  e: { type: end }
";
    for (name, text) in [("outer.yaml", outer), ("inner.yaml", inner)] {
        std::fs::write(site.sandbox.path(name), text).unwrap();
    }
    site.ask(&["deploy", "outer.yaml", "inner.yaml"]);
    let page = site.signed_in("admin").get(&format!("/instances/{}", id(&site.ask(&["start", "outer"]))));
    page.shows(r#"aria-label="Diagram of Cool down""#).shows(r#"data-focus="one_day""#);
    let list = page.find(r#"(?s)<ul class="tokens">(.*?)</ul>"#).remove(0);
    assert!(["<b>One day</b>", "Waits for a timer.", "due <time"].iter().all(|text| list.contains(text)), "{list}");
}
