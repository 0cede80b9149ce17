// The diagram of an instance: full screen, zoom and pan. It is a scrolling box, so arrows and touch pan it natively.
// A live update replaces its elements, so the state is kept here and the listeners are on the document.
{
  const ZOOM_STEP = 1.25, SMALLEST = 0.1, LARGEST = 5;
  // How much wider the lane names are than the SVG's own, which they cover. See diagram.css.
  const LANE_OVERHANG = 34;
  const SCROLLBAR = 12;
  const KEYS = { "+": "in", "=": "in", "-": "out", 1: "fit", 0: "reset", f: "full", F: "full" };

  const view = {
    level: null,
    zoom: null, // The scale that the reader chose. With none, it suits the screen.
    scale: 1,
    left: 0,
    top: 0,
    isPanned: false, // Once the reader has panned, the view stays where they put it.
    focused: null,
  };

  const page = document.documentElement;
  const box = () => document.querySelector(".viewer .diagram");
  const drawing = () => box().querySelector("svg");
  const isFull = () => page.classList.contains("diagram-full");
  const clamp = (value, least, most) => Math.max(least, Math.min(most, value));
  const control = (name) => all(".viewer [data-control]").find((found) => found.dataset.control === name);
  const linkInto = (node) => all(".viewer a[data-opens]").find((link) => link.dataset.opens === node.dataset.node);
  const token = () => all("[data-node]", box()).find((node) => node.dataset.node === box().dataset.focus);
  const middle = (rect) => ({ x: (rect.left + rect.right) / 2, y: (rect.top + rect.bottom) / 2 });

  // The scales at which the drawing is as wide, and as high, as its box.
  function fitting() {
    const { width, height } = drawing().viewBox.baseVal;
    const overhang = box().querySelector(".lanes") ? LANE_OVERHANG : 0;
    return [(box().offsetWidth - SCROLLBAR) / (width + overhang), (box().offsetHeight - 2) / height];
  }

  // Labels are 12 px at a scale of 1. Where the drawing does not fit at a size that can be read, it scrolls.
  function readableScale() {
    const [across, down] = fitting();
    if (isFull()) return clamp(Math.min(across, down), clamp(innerWidth / 1200, 1, 1.5), 2.5);
    const nearlyFits = across >= 0.9 && innerWidth > 820;
    return nearlyFits ? Math.min(across, 1.15) : 1;
  }

  function resize() {
    const { width, height } = drawing().viewBox.baseVal;
    // The box keeps its height while zooming, so that the page does not move under the pointer.
    box().style.height = isFull() ? "" : `min(${Math.ceil(height * readableScale()) + SCROLLBAR}px, 80vh)`;
    view.scale = view.zoom ?? readableScale();
    box().style.setProperty("--unit", `${view.scale}px`);
    drawing().style.width = `${Math.ceil(width * view.scale)}px`;
    drawing().style.height = `${Math.ceil(height * view.scale)}px`;
    for (const lane of all(".lanes li", box())) {
      lane.style.top = `${lane.dataset.top * view.scale - 0.5}px`;
      lane.style.height = `${lane.dataset.height * view.scale + 1}px`;
    }
  }

  function scrollTo(left, top) {
    box().scrollTo(left, top);
    [view.left, view.top] = [box().scrollLeft, box().scrollTop];
  }
  const scrollBy = (x, y) => scrollTo(box().scrollLeft + x, box().scrollTop + y);

  // The part of the box that the lane names leave free.
  function clearArea() {
    const { left, top } = box().getBoundingClientRect();
    const covered = box().querySelector(".lanes")?.offsetWidth ?? 0;
    return { left: left + covered, top, right: left + box().clientWidth, bottom: top + box().clientHeight };
  }

  function revealToken() {
    const node = token()?.getBoundingClientRect();
    if (!node) return;
    const area = clearArea(), margin = 24 * view.scale;
    const isOutAcross = node.left - margin < area.left || node.right + margin > area.right;
    const isOutDown = node.top - margin < area.top || node.bottom + margin > area.bottom;
    scrollBy(isOutAcross ? middle(node).x - middle(area).x : 0, isOutDown ? middle(node).y - middle(area).y : 0);
  }

  function show() {
    control("full").textContent = isFull() ? "Exit full screen" : "Full screen";
    resize();
    scrollTo(view.left, view.top);
    if (!view.isPanned) revealToken();
  }

  // What is under the point stays there.
  function zoomAt(point, scale) {
    const before = drawing().getBoundingClientRect();
    view.zoom = clamp(scale, Math.min(SMALLEST, ...fitting()), LARGEST);
    resize();
    const after = drawing().getBoundingClientRect(), ratio = after.width / before.width;
    scrollBy(
      after.left + (point.x - before.left) * ratio - point.x,
      after.top + (point.y - before.top) * ratio - point.y,
    );
  }

  function zoomTo(scale) {
    zoomAt(middle(clearArea()), scale);
    if (!view.isPanned) revealToken();
  }

  function reset() {
    Object.assign(view, { zoom: null, left: 0, top: 0, isPanned: false });
    show();
  }

  function setFull(full) {
    page.classList.toggle("diagram-full", full);
    // Where the browser refuses or cannot, as on an iPhone, the diagram still fills the window.
    if (full) page.requestFullscreen?.().catch(() => {});
    else if (document.fullscreenElement) document.exitFullscreen();
    if (box()) reset();
  }

  const ACTIONS = {
    in: () => zoomTo(view.scale * ZOOM_STEP),
    out: () => zoomTo(view.scale / ZOOM_STEP),
    fit: () => zoomTo(Math.min(...fitting())),
    reset,
    full: () => setFull(!isFull()),
  };

  // Loading another page would end full screen, and lose the reader's place.
  async function openLevel(address) {
    const response = await fetch(address).catch(() => null);
    const fresh = response?.ok && parse(await response.text()).querySelector(".viewer");
    if (!fresh) return location.assign(address);
    history.replaceState(history.state, "", address);
    document.querySelector(".viewer").replaceWith(fresh);
    view.isPanned = false;
    enhance(fresh);
  }

  enhancers.push((root) => {
    if (!box()) return isFull() && setFull(false);
    if (!root.contains(box())) return;
    if (view.level !== box().dataset.level) {
      Object.assign(view, { level: box().dataset.level, left: 0, top: 0, isPanned: false });
    }
    for (const node of all("[data-node]", box())) node.classList.toggle("opens", !!linkInto(node));
    document.querySelector(".viewer .controls").hidden = false;
    box().classList.add("zoomable");
    show();
    if (view.focused?.isConnected === false && document.activeElement === document.body) {
      (control(view.focused.dataset.control) ?? box()).focus({ preventScroll: true });
    }
  });

  addEventListener("resize", () => box() && show());
  document.addEventListener("fullscreenchange", () => !document.fullscreenElement && isFull() && setFull(false));
  document.addEventListener("focusin", (event) => (view.focused = event.target.closest(".viewer [data-control]")));

  document.addEventListener("scroll", ({ target }) => {
    if (target !== box() || (target.scrollLeft === view.left && target.scrollTop === view.top)) return;
    // A box that grows pulls its content back by itself, which is no pan.
    const wasPulledBack =
      view.left > target.scrollWidth - target.clientWidth + 1 || view.top > target.scrollHeight - target.clientHeight + 1;
    Object.assign(view, { left: target.scrollLeft, top: target.scrollTop, isPanned: view.isPanned || !wasPulledBack });
  }, true);

  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && isFull()) return setFull(false);
    const isOurs = isFull() || event.target.closest(".viewer");
    if (!isOurs || !KEYS[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    // The digits of a form elsewhere on the page are none of its business.
    event.stopPropagation();
    ACTIONS[KEYS[event.key]]();
  }, true);

  // On the page the plain wheel scrolls, as readers expect. A touchpad's pinch comes as a wheel with Control.
  document.addEventListener("wheel", (event) => {
    if (!box()?.contains(event.target) || event.shiftKey || !(event.ctrlKey || event.metaKey || isFull())) return;
    if (Math.abs(event.deltaX) > Math.abs(event.deltaY)) return;
    event.preventDefault();
    view.isPanned = true;
    zoomAt({ x: event.clientX, y: event.clientY }, view.scale * Math.exp(-clamp(event.deltaY, -25, 25) / 150));
  }, { passive: false });

  let drag = null, wasDragged = false;
  document.addEventListener("pointerdown", (event) => {
    wasDragged = false;
    const isOnDrawing = event.target.closest(".zoomable .canvas");
    drag = isOnDrawing && event.pointerType !== "touch" && event.button === 0 ? event : null;
  });
  document.addEventListener("pointermove", (event) => {
    if (!event.buttons) drag = null;
    if (!drag) return;
    const [x, y] = [drag.clientX - event.clientX, drag.clientY - event.clientY];
    // A hand that shakes a little is still clicking.
    if (!wasDragged && Math.hypot(x, y) < 5) return;
    wasDragged = view.isPanned = true;
    drag = event;
    scrollBy(x, y);
  });

  let pinch = null;
  const spread = ([a, b]) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  document.addEventListener("touchstart", ({ touches, target }) => {
    pinch = touches.length === 2 && box()?.contains(target) ? view.scale / spread(touches) : null;
  });
  document.addEventListener("touchmove", (event) => {
    if (!pinch || event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const [a, b] = event.touches;
    view.isPanned = true;
    zoomAt({ x: (a.clientX + b.clientX) / 2, y: (a.clientY + b.clientY) / 2 }, pinch * spread(event.touches));
  }, { passive: false });

  document.addEventListener("click", (event) => {
    const button = event.target.closest(".viewer .controls button");
    const node = event.target.closest(".viewer .opens");
    const link = event.target.closest(".viewer .levels a");
    if (button) ACTIONS[button.dataset.control]();
    if (node && !wasDragged) openLevel(linkInto(node).href);
    if (link && !event.ctrlKey && !event.metaKey && !event.shiftKey) {
      event.preventDefault();
      openLevel(link.href);
    }
  });
}
