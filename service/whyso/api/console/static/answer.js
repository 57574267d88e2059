// One result of /explain as elements: the answer, or why there is none, and what would change it.

const MAX_CLASSES = 6;

const sumOf = (numbers) => numbers.reduce((total, number) => total + number, 0);
const valueText = (value) => (value === null ? "missing" : String(value));
const colour = (name, classes) => `c${classes.indexOf(name) % 10}`;
const label = (name, classes) => element(`span.label.${colour(name, classes)}`, name);
const answerLabel = ({ prediction }, classes) => (classes.length ? label(prediction, classes) : approximate(prediction));

/** Never 0% or 100% for a share that is neither. */
function percent(share) {
  if (share > 0 && share < 0.0005) return "<0.1%";
  return share < 1 && share >= 0.9995 ? ">99.9%" : `${(100 * share).toFixed(1)}%`;
}

/** To six digits, or to a whole number, and marked if that changed it. */
function approximate(number) {
  const short = Math.abs(number) < 1e6 ? Number(number.toPrecision(6)) : Math.round(number);
  return `${short === number ? "" : "≈"}${short}`;
}

const controlOf = (name) => findAll("#trial [data-feature]").find(({ dataset }) => JSON.parse(dataset.feature) === name);

/** Results hold a feature's name, and its field in the form has its label. */
const titleOf = (name) => (controlOf(name) ? JSON.parse(controlOf(name).dataset.title) : name);

/** A typed number is shown whole, and a derived one is shortened. */
const observedText = (name, value) => (typeof value === "number" && !controlOf(name) ? approximate(value) : valueText(value));

/** Marks a feature that is among a result's reason codes. */
function reasonRank({ reason_codes: codes = [] }, name) {
  const rank = codes.findIndex(({ feature }) => feature === name) + 1;
  return rank > 0 && element("span.badge", `reason ${rank}`);
}

function verdict(result, classes) {
  const { prediction, reason_codes: codes = [], warnings = [] } = result;
  const answer = element("p.prediction", answerLabel(result, classes));
  if (!classes.length) answer.title = prediction;
  return element(
    "div.parts",
    answer,
    "score" in result && element("p.score", "Score ", element("b", String(result.score))),
    odds(result, classes),
    "threshold" in result && element("p.note", `The answer is ${result.positive} from a probability of ${result.threshold} up.`),
    element("p.reason", reasonText(result)),
    codes.length > 0 && [
      element("h3", "Reason codes, the strongest first"),
      element("ol.codes", codes.map(({ code, feature, text }) => element("li", code !== feature && [element("code", code), " "], text))),
    ],
    warnings.map(({ feature, message }) => element("p.warning", feature !== null && [element("b", titleOf(feature)), ": "], message)),
  );
}

/** A regression's reason ends on its leaf's number, and names that of a blend before it. */
function reasonText({ reason, prediction, explanation }) {
  if (typeof prediction !== "number") return reason;
  const leaf = explanation.paths?.[0].value ?? prediction;
  const short = reason.replace(`into ${prediction};`, `into ${approximate(prediction)};`);
  return short.endsWith(` ${leaf}`) ? short.slice(0, -String(leaf).length) + approximate(leaf) : short;
}

/** The answer's class, then the likeliest others. */
function odds({ prediction, probabilities }, classes) {
  const ranked = Object.entries(probabilities ?? {}).sort((a, b) => (b[0] === prediction) - (a[0] === prediction) || b[1] - a[1]);
  const rest = ranked.length > MAX_CLASSES ? ranked.splice(MAX_CLASSES - 1) : [];
  const line = (kind, name, share) => element(kind, element("span", name), element("span", percent(share)), bar(0, share));
  return element(
    "ul.odds",
    ranked.map(([name, share]) => line(`li.${colour(name, classes)}`, name, share)),
    rest.length > 0 && line("li.c9", `${rest.length} other classes`, sumOf(rest.map(([, share]) => share))),
  );
}

function problems(refusal, record, fields) {
  const named = (refusal.details ?? []).filter(({ feature }) => feature !== null);
  const lines = named.map(({ feature, message }) => {
    const isText = typeof record[feature] === "string" && fields.some(({ name, numeric }) => numeric && name === feature);
    const title = titleOf(feature) !== feature && [element("b", titleOf(feature)), ": "];
    return element("p.problem", title, message, isText && " Write it like 1234.5, with no thousands separator.");
  });
  return element("div.parts", lines.length ? lines : element("p.problem", refusal.message));
}

function counterfactual({ changes, prediction, optimal }, record, classes, apply) {
  if (changes === null) return element("p", optimal ? "No allowed change does." : "A bounded search found no change that does.");
  const lines = Object.entries(changes).map(([feature, value]) =>
    element("li", element("span", titleOf(feature)), " ", element("span", valueText(record[feature]), " → ", element("b", valueText(value)))),
  );
  if (!lines.length) return element("p", "The answer is already ", label(prediction, classes));
  // By its second click, a double click would be on the next answer's button, which changes it back.
  const applying = button("Apply", ({ detail }) => detail > 1 || apply(changes));
  applying.id = "apply";
  return element(
    "div.parts",
    element("ul.changes", lines),
    element("p.outcome", element("span", "gives ", label(prediction, classes)), applying),
    element("p.note", optimal ? "No smaller change does." : "A smaller change may exist."),
  );
}
