// Live regions: the server says "changed", and the page fetches itself again.

const RETRY_AFTER = 2000;
const served = new Map(all("[data-live]").map((region) => [region.id, region.innerHTML]));
let eventsAddress = document.querySelector("[data-events]")?.dataset.events;
let stream, latestRefresh = 0, isBehind = false;

const showNotice = (id, isShown) => document.getElementById(id)?.toggleAttribute("hidden", !isShown);

const isBeingTypedIn = (region) =>
  region.querySelector("[data-edited]") ||
  (region.contains(document.activeElement) && document.activeElement.matches(INPUTS));

// Replaces what a region holds, and keeps the reader's place in it.
function swap(region, fresh) {
  const focused = region.contains(document.activeElement) && document.activeElement;
  const opened = all("details", region).map((details) => details.open);
  const scrolled = all(".scroll", region).map((box) => [box.scrollLeft, box.scrollTop]);
  region.replaceChildren(...fresh.childNodes);
  all("details", region).forEach((details, place) => (details.open = opened[place] ?? details.open));
  all(".scroll", region).forEach((box, place) => box.scrollTo(...(scrolled[place] ?? [0, 0])));
  enhance(region);
  if (!focused) return;
  const isTwin = (other) => ["href", "value", "ariaLabel"].every((key) => other[key] === focused[key]);
  all(focused.localName, region).find(isTwin)?.focus({ preventScroll: true });
}

// Brings this page up to a newer copy of itself.
function update(page) {
  eventsAddress = page.querySelector("[data-events]")?.dataset.events;
  if (!eventsAddress) stream?.close();
  document.title = page.title;
  isBehind = false;
  for (const region of all("[data-live]")) {
    const fresh = page.getElementById(region.id);
    if (!fresh) continue;
    if (region.hasAttribute("data-cards")) {
      updateCards(region, fresh);
    } else if (fresh.innerHTML === served.get(region.id)) {
      continue;
    } else if (isBeingTypedIn(region)) {
      isBehind = true;
    } else {
      served.set(region.id, fresh.innerHTML);
      swap(region, fresh);
    }
  }
}

// Shows the page that a form has led to. If that is this one, the reader keeps their place.
function showPage(page, url) {
  if (new URL(url).pathname !== location.pathname) return location.assign(url);
  // The answer shows the latest history and the level that the tokens are on, so the address must say the same.
  const address = new URL(location.href);
  for (const name of ["before", "level"]) address.searchParams.delete(name);
  history.replaceState(history.state, "", address);
  update(page);
  // Somebody else may have moved while the answer was on its way.
  refresh();
}

async function refresh() {
  const turn = ++latestRefresh;
  let response, page;
  try {
    response = await fetch(location.href);
    page = parse(await response.text());
  } catch {
    // The server is away, which is handled below like a busy one.
  }
  if (turn !== latestRefresh) return;
  const isAway = !page || response.status === 429 || response.status >= 500;
  showNotice("offline", isAway);
  if (isAway) {
    setTimeout(() => turn === latestRefresh && refresh(), RETRY_AFTER);
    return;
  }
  const user = (root) => root.querySelector("main")?.dataset.user;
  const isGone = !response.ok || user(page) !== user(document);
  showNotice("stale", isGone && !document.querySelector(BUSY_FORM));
  if (!isGone) return update(page);
  eventsAddress = undefined;
  stream?.close();
}

function listen() {
  stream?.close();
  // A browser allows a site few connections, so hidden tabs give theirs up.
  if (document.hidden || !eventsAddress) return;
  const source = (stream = new EventSource(eventsAddress));
  source.onmessage = refresh;
  // A stream also ends when all is well, so only a failed look at the page counts as a lost connection.
  source.onerror = () => {
    refresh();
    if (source.readyState === EventSource.CLOSED) setTimeout(listen, 5000);
  };
}

document.addEventListener("focusout", () => isBehind && setTimeout(refresh, 300));
document.addEventListener("visibilitychange", listen);
addEventListener("offline", () => eventsAddress && refresh());
addEventListener("pageshow", listen);
addEventListener("pagehide", () => stream?.close());
