// The console's scripts are served as one module, in the order that routes.py gives.

const find = (selector, within = document) => within.querySelector(selector);
const findAll = (selector, within = document) => [...within.querySelectorAll(selector)];

/** `element("p.note", "text", child)`. Strings become text, never markup; null and false are left out. */
function element(kind, ...children) {
  const [tag, ...classes] = kind.split(".");
  const made = document.createElement(tag);
  made.classList.add(...classes);
  made.append(...children.flat(Infinity).filter((child) => child !== null && child !== false));
  return made;
}

function button(text, action) {
  const made = element("button", text);
  made.addEventListener("click", action);
  return made;
}

/** Brings an element into sight, and moves the keyboard there too. */
function jumpTo(target) {
  target.tabIndex = -1;
  target.focus({ preventScroll: true });
  target.scrollIntoView({ block: "center", inline: "center" });
}

/** Its start and length are shares of the whole width. */
function bar(start, length) {
  const fill = element("span");
  fill.style.marginLeft = `${100 * start}%`;
  fill.style.width = `${100 * length}%`;
  return element("span.bar", fill);
}

function table(headings, lines) {
  const head = element("thead", element("tr", headings.map((heading) => element("th", heading))));
  const body = lines.map((cells) => element("tr", cells.map((cell) => element("td", cell))));
  const wide = element("div.wide", element("table.list", head, element("tbody", body)));
  wide.tabIndex = 0;
  return wide;
}

function notify(message) {
  find("#notice").textContent = message;
}

/**
 * Runs `submit` when the form of a dialog is sent. If that fails, the dialog says why.
 * It cannot be cancelled meanwhile, since a request that has been sent cannot be taken back.
 */
function onSubmit(dialog, submit) {
  const cancel = find("[data-close]", dialog);
  const setBusy = (busy) => {
    Object.assign(dialog, { ariaBusy: String(busy), closedBy: busy ? "none" : "closerequest" });
    cancel.disabled = busy;
  };
  cancel.addEventListener("click", () => dialog.close());
  dialog.addEventListener("cancel", (event) => cancel.disabled && event.preventDefault());
  find("form", dialog).addEventListener("submit", async (event) => {
    event.preventDefault();
    if (cancel.disabled) return;
    setBusy(true);
    find(".problem", dialog).textContent = "";
    try {
      await submit();
    } catch (error) {
      find(".problem", dialog).textContent = error.message;
      if (!dialog.open) dialog.showModal(); // Older browsers close it on a second Escape.
    } finally {
      setBusy(false);
    }
  });
}

function openDialog(dialog, problem = "") {
  find("form", dialog).reset();
  find(".problem", dialog).textContent = problem;
  dialog.returnValue = "";
  dialog.showModal();
}
