// Lights the rules, paths or bins that answered, in the drawing of the model and of those that it holds.

/** The elements of a drawing, without those of the models beneath it. */
const drawnIn = (drawing, selector) =>
  findAll(selector, drawing).filter((item) => item.parentElement.closest("#model, [data-held]") === drawing);

/** Each with an `id`, in a tree with a `weight`, and on a scorecard with a `feature`. */
function deciders(explanation) {
  if ("base_points" in explanation) return explanation.terms.map(({ feature, bin }) => ({ id: `${feature}\n${bin}`, feature }));
  return explanation.kind === "rule" ? [explanation] : (explanation.rules ?? explanation.paths ?? []);
}

/** A policy's models' results, by NAME@VERSION. */
function heldResults({ derived = [] }) {
  return new Map(derived.filter(({ result }) => result).map(({ model, version, result }) => [`${model}@${version}`, result]));
}

const heldDrawing = (drawing, name) => drawnIn(drawing, "[data-held]").find(({ dataset }) => dataset.held === name);

/** A decider's element, or for a leaf that is not drawn, the split at which its branch ends. */
function drawnDecider(drawing, id) {
  const leaf = Number(id.slice(1));
  const holdsLeaf = ({ dataset }) => leaf >= dataset.firstLeaf && leaf - dataset.firstLeaf < dataset.leaves;
  return drawnIn(drawing, "[data-id]").find(({ dataset }) => JSON.parse(dataset.id) === id) ?? drawnIn(drawing, "[data-leaves]").find(holdsLeaf);
}

function highlight(result) {
  for (const badge of findAll("#model .badge")) badge.remove();
  for (const item of findAll("#model .lit")) {
    item.classList.remove("lit");
    item.removeAttribute("aria-current");
  }
  if (result) light(find("#model"), result);
  unfoldLit();
}

function light(drawing, result) {
  const { explanation } = result;
  const weights = new Map();
  for (const { id, feature, weight = 1 } of deciders(explanation)) {
    const decider = drawnDecider(drawing, id);
    if (!decider) continue;
    weights.set(decider, (weights.get(decider) ?? 0) + weight);
    const rank = feature !== undefined && reasonRank(result, feature);
    if (rank) (find("th", decider) ?? decider).append(rank);
  }
  for (const [decider, weight] of weights) {
    decider.setAttribute("aria-current", "true");
    for (let item = decider; item; item = item.parentElement.closest("li")) item.classList.add("lit");
    if (explanation.paths?.length > 1) find(".node", decider).append(element("span.badge", `weight ${percent(weight)}`));
  }
  for (const [name, own] of heldResults(explanation)) light(heldDrawing(drawing, name), own);
}

function unfoldLit() {
  for (const split of findAll("#model .lit > details")) split.open = true;
  spanCrossbars();
}

function reveal(decider) {
  unfoldLit();
  for (const held of findAll("#model [data-held]")) held.open ||= held.contains(decider);
  jumpTo(find(".node", decider) ?? decider);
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
