// Cards with forms on an instance's page, such as its tasks. A live update adds and removes whole cards, and leaves the others untouched.

const BUSY_FORM = "form[aria-busy], form[data-sent]";

const holdsUnsentAnswers = (card) => card.querySelector("form[data-edited]:not([data-sent])");

function updateCards(region, fresh) {
  const hadFocus = region.contains(document.activeElement) || document.activeElement === document.body;
  for (const card of [...region.children]) {
    const twin = card.dataset.keep && fresh.querySelector(`#${card.id}`);
    const isSame = twin && twin.dataset.keep === card.dataset.keep && !card.querySelector("form[data-sent]");
    const stays = isSame || (holdsUnsentAnswers(card) && (twin || card.querySelector(".closed")));
    if (stays) markClosed(card, !twin && !card.querySelector(BUSY_FORM));
    else card.remove();
  }
  let previous;
  for (const card of [...fresh.children]) {
    const kept = card.id && document.getElementById(card.id);
    if (!kept) {
      if (previous) previous.after(card);
      else region.prepend(card);
      enhance(card);
    }
    previous = kept || card;
  }
  if (region.id === "mine" && hadFocus && !region.contains(document.activeElement)) focusFirstCard();
}

// Somebody else has taken or done the task. What was typed stays, so that it can be copied.
function markClosed(card, isClosed) {
  card.querySelector(".closed")?.toggleAttribute("hidden", !isClosed);
}

function focusFirstCard() {
  const controls = all(`.task-card form :is(${INPUTS}, button)`);
  controls.find((control) => control.checkVisibility() && control.tabIndex >= 0)?.focus({ preventScroll: true });
}

// The next task's button takes the focus from the last one's. A key that is held down must not answer it too.
document.addEventListener("keydown", (event) => {
  const isHeld = event.repeat && ["Enter", " "].includes(event.key);
  if (isHeld && event.target.closest(".task-card button")) event.preventDefault();
});
addEventListener("load", () => location.hash || focusFirstCard());
