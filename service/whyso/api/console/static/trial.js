// The form that tries a record, and lights up the rules or paths that answered.

const TYPING_PAUSE_MS = 200;

/** Shows a record in the Case tab of a model. `source` says in a few words where it came from. */
function openCase(reference, record, source) {
  sessionStorage.setItem(`whyso-case:${reference.split("@")[0]}`, JSON.stringify({ record, source }));
  return go(`${reference}/case`);
}

tabs.case = () => startTrial(find("#trial"));

function startTrial(form) {
  const model = JSON.parse(form.dataset.model);
  const answer = find("#answer");
  const fields = new Map(findAll("[data-feature]", form).map((field) => [JSON.parse(field.dataset.feature), field]));
  let latest = 0;
  let pause;

  async function explain() {
    clearTimeout(pause);
    const turn = ++latest;
    const record = Object.fromEntries([...fields].map(([name, field]) => [name, valueOf(field)]));
    const [result, problem] = await ask(model, record, form).then(
      (result) => [result, null],
      (error) => [null, error.message],
    );
    if (turn !== latest || !form.isConnected) return;
    answer.replaceChildren(...(result ? parts(result, record) : [element("p.problem", problem)]));
    answer.hidden = false;
    answer.classList.remove("stale");
    highlight(result ? deciders(result.explanation) : []);
    const lit = find("#model [aria-current]");
    if (lit) find(".why", answer).append(button("Show in the model", () => reveal(lit)));
  }

  function parts(result, record) {
    const shown = [verdict(result, model.classes), reasons(result, model.classes)];
    return result.counterfactual ? [...shown, counterfactual(result.counterfactual, record, model.classes, apply)] : shown;
  }

  function fill(values) {
    for (const [name, value] of Object.entries(values)) {
      const field = fields.get(name);
      if (field) field.value = field.tagName === "SELECT" ? JSON.stringify(value) : (value ?? "");
    }
  }

  async function apply(changes) {
    fill(changes);
    await explain();
    answer.focus(); // The button that had the focus is gone.
  }

  // A decision log is for decisions, so with one nothing is asked until someone asks.
  function edited() {
    latest++;
    clearTimeout(pause);
    answer.classList.add("stale");
    if (model.logged) highlight([]);
    else pause = setTimeout(explain, TYPING_PAUSE_MS);
  }

  form.addEventListener("input", edited);
  form.addEventListener("reset", edited);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await explain();
    answer.scrollIntoView({ block: "nearest" });
  });
  fill(JSON.parse(sessionStorage.getItem(`whyso-case:${find("main").dataset.name}`))?.record ?? {});
  if (!model.logged) explain();
}

function valueOf(field) {
  if (field.tagName === "SELECT") return JSON.parse(field.value);
  if (field.value === "") return null;
  return field.type === "number" ? field.valueAsNumber : field.value;
}

async function ask(model, record, form) {
  // A half-typed number reads as empty, and must not pass for a missing one.
  const unreadable = findAll("input", form).find((field) => field.validity.badInput);
  if (unreadable) throw new Error(`${JSON.parse(unreadable.dataset.title)} must be a number.`);
  const request = { records: [record], ids: ["console"], minimal: model.minimal };
  if (model.classes.length) {
    const fixed = findAll("[data-fixed]:checked", form).map((box) => JSON.parse(box.dataset.fixed));
    request.counterfactual = { to: JSON.parse(find("#aim", form).value), fixed };
  }
  return (await callJson("POST", `v1/models/${model.reference}/explain`, request)).results[0];
}

function deciders(explanation) {
  if ("base_points" in explanation) return explanation.terms.map(({ feature, bin }) => `${feature}\n${bin}`);
  const evidence = explanation.kind === "rule" ? [explanation] : (explanation.rules ?? explanation.paths ?? []);
  return evidence.map(({ id }) => id);
}

function highlight(ids) {
  for (const item of findAll("#model .lit")) {
    item.classList.remove("lit");
    item.removeAttribute("aria-current");
  }
  for (const decider of findAll("#model [data-id]").filter((item) => ids.includes(JSON.parse(item.dataset.id)))) {
    decider.setAttribute("aria-current", "true");
    for (let item = decider; item; item = item.parentElement.closest("li")) item.classList.add("lit");
  }
  unfoldLit();
}

function unfoldLit() {
  for (const split of findAll("#model .lit > details")) split.open = true;
  spanCrossbars();
}

function reveal(decider) {
  unfoldLit();
  jumpTo(decider);
}

/** In a tree drawn from the top down, the lit part of a crossbar runs from a node to below its parent. */
function spanCrossbars() {
  const middle = (item) => item.getBoundingClientRect().x + item.getBoundingClientRect().width / 2;
  for (const item of findAll(".tree.small .lit")) {
    item.style.setProperty("--to-parent", `${middle(item.parentElement) - middle(item)}px`);
  }
}

addEventListener("resize", spanCrossbars);
addEventListener("toggle", spanCrossbars, { capture: true });
