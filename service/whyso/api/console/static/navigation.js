// The address names what is shown: #NAME, #NAME@3 or #NAME@alias.

const view = find("#view");
let latestView = 0;

async function show({ focus }) {
  const turn = ++latestView;
  view.ariaBusy = "true";
  const path = `console/view?model=${location.hash.slice(1)}`;
  const [html, problem] = await call("GET", path)
    .then(async (response) => [await response.text(), null])
    .catch((error) => [null, error.message]);
  if (turn !== latestView) return;
  if (problem) view.replaceChildren(element("main.empty", element("h1", "Nothing to show"), element("p", problem)));
  else view.innerHTML = html; // The server's own markup, in which all data is escaped.
  view.ariaBusy = "false";
  notify("");
  document.title = `${find("h1").textContent} · whyso`;
  find("nav [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
  scrollTo(0, 0);
  if (focus) find("h1").focus({ preventScroll: true });
  if (find("#trial")) startTrial(find("#trial"));
}

function go(reference) {
  history.pushState(null, "", `#${reference}`);
  return show({ focus: true });
}

view.addEventListener("click", ({ target }) => {
  if (target.dataset.promote) offerPromotion(target);
  if (target.id === "to-versions") jumpTo(find("#versions"));
});
find("#skip").addEventListener("click", () => find("h1")?.focus());
find("#open-token").addEventListener("click", async () => {
  if (await askForToken("")) show({ focus: false });
});
addEventListener("hashchange", () => show({ focus: true }));
show({ focus: false });
