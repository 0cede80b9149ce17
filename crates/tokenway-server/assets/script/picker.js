// A user field is a combobox. The server searches, and offers only those whom the form would accept.

const SEARCH_DELAY = 150;
let pickerCount = 0;

class Picker {
  searches = 0;

  constructor(frame) {
    this.input = frame.querySelector("input");
    this.popup = Object.assign(document.createElement("div"), { className: "popup", hidden: true });
    this.list = Object.assign(document.createElement("ul"), { id: `picker-${++pickerCount}`, ariaLabel: "People" });
    this.note = Object.assign(document.createElement("p"), { className: "hint" });
    this.status = Object.assign(document.createElement("span"), { className: "offscreen" });
    this.list.setAttribute("role", "listbox");
    this.status.setAttribute("role", "status");
    this.popup.append(this.list, this.note);
    frame.append(this.popup, this.status);
    this.input.setAttribute("role", "combobox");
    this.input.setAttribute("aria-controls", this.list.id);
    Object.assign(this.input, { ariaAutoComplete: "list", ariaExpanded: "false", spellcheck: false });

    this.input.addEventListener("input", () => this.searchSoon());
    this.input.addEventListener("click", () => this.popup.hidden && this.search({ always: true }));
    this.input.addEventListener("keydown", (event) => this.press(event));
    this.input.addEventListener("blur", () => this.close());
    this.input.form.addEventListener("submit", () => this.close());
    // The input keeps the focus.
    this.popup.addEventListener("mousedown", (event) => event.preventDefault());
    this.list.addEventListener("click", (event) => this.choose(event.target.closest("li")));
  }

  searchSoon() {
    this.cancelSearch();
    // Enter must not take someone who was found for the earlier text.
    this.activate(null);
    this.input.classList.remove("known");
    this.timer = setTimeout(() => this.search({ always: false }), SEARCH_DELAY);
  }

  cancelSearch() {
    clearTimeout(this.timer);
    this.searches += 1;
  }

  async search({ always }) {
    this.cancelSearch();
    const { input, searches } = this;
    const body = answersOf(input.form, "[data-untouched]");
    body.delete(input.name);
    for (const other of all("input", input.closest(".items") ?? input)) {
      if (other !== input) body.append(input.name, other.value);
    }
    body.set("form-pick", input.name);
    body.set("form-search", input.value);
    const answer = await post(input.form, body).catch(() => null);
    if (searches !== this.searches) return;
    const page = answer?.response.ok && !answer.response.redirected ? answer.page : null;
    const options = page ? all("li", page) : [];
    options.forEach((option, place) => (option.id = `${this.list.id}-${place}`));
    this.list.replaceChildren(...options);
    this.list.hidden = !options.length;
    this.note.textContent = page ? page.querySelector("p").textContent : "The search failed. Type the whole name.";
    this.status.textContent = `${options.length} found. ${this.note.textContent}`;
    const exact = this.list.querySelector("[data-exact]");
    input.classList.toggle("known", !!exact);
    // A name that is complete needs no list.
    if (exact && options.length === 1 && !always) return this.close();
    this.popup.hidden = false;
    input.ariaExpanded = String(options.length > 0);
    this.activate(input.value.trim() ? (exact ?? options[0]) : null);
  }

  activate(option) {
    this.active = option;
    for (const each of this.list.children) each.ariaSelected = String(each === option);
    if (option) this.input.setAttribute("aria-activedescendant", option.id);
    else this.input.removeAttribute("aria-activedescendant");
    option?.scrollIntoView({ block: "nearest" });
  }

  press(event) {
    if (event.isComposing) return;
    const { firstElementChild: first, lastElementChild: last } = this.list;
    const isOpen = !this.popup.hidden;
    if (event.key === "ArrowDown" && !isOpen) this.search({ always: true });
    else if (event.key === "ArrowDown") this.activate(this.active?.nextElementSibling ?? first);
    else if (event.key === "ArrowUp" && isOpen) this.activate(this.active?.previousElementSibling ?? last);
    else if (event.key === "Enter" && this.active) this.choose(this.active);
    else if (event.key === "Escape" && isOpen) this.close();
    else return;
    event.preventDefault();
  }

  choose(option) {
    if (!option) return;
    this.input.value = option.textContent;
    this.input.classList.add("known");
    this.close();
    edited(this.input);
  }

  close() {
    this.cancelSearch();
    this.activate(null);
    this.popup.hidden = true;
    this.input.ariaExpanded = "false";
  }
}

enhancers.push((root) => {
  for (const frame of all(".picker", root)) if (!frame.querySelector(".popup")) new Picker(frame);
});
