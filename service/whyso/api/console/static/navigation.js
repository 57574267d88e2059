// The address names a model and a tab: #NAME, #NAME@3/case or #NAME@alias/versions.

const view = find("#view");
let latestView = 0;

/** By a tab's name, the function that brings its panel to life. Each tab's script adds its own. */
const tabs = {};

async function show({ focus }) {
  const turn = ++latestView;
  view.ariaBusy = "true";
  const [model, tab = ""] = location.hash.slice(1).split("/");
  const [html, problem] = await call("GET", `console/view?${new URLSearchParams({ model, tab })}`)
    .then(({ text }) => [text, null])
    .catch((error) => [null, error.message]);
  if (turn !== latestView) return;
  const amongTabs = document.activeElement.matches(".tabs a");
  if (problem) view.replaceChildren(element("main.empty", element("h1", "Nothing to show"), element("p", problem)));
  else view.innerHTML = html; // The server's own markup, in which all data is escaped.
  view.ariaBusy = "false";
  notify("");
  const current = find(".tabs [aria-current]");
  document.title = [find("h1"), current].filter(Boolean).map((part) => `${part.textContent} · `).join("") + "whyso";
  find(".models [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, 0);
  if (focus) ((amongTabs && current) || find("h1")).focus({ preventScroll: true });
  const panel = find("#panel");
  if (panel) tabs[panel.dataset.tab]?.(panel);
}

function go(address) {
  history.pushState(null, "", `#${address}`);
  return show({ focus: true });
}

find("#skip").addEventListener("click", () => find("h1")?.focus());
addEventListener("hashchange", () => show({ focus: true }));
addEventListener("DOMContentLoaded", () => show({ focus: false }));
