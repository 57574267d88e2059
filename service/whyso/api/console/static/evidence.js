// One result of /explain, as elements.

const MAX_CLASSES = 6;
const MAX_TERMS = 8;
const MAX_NEIGHBORS = 10;

const percent = (share) => `${(100 * share).toFixed(1)}%`;
const rounded = (number) => String(Number(number.toPrecision(4)));
const valueText = (value) => (value === null ? "missing" : String(value));
const colour = (name, classes) => `c${classes.indexOf(name) % 10}`;
const label = (name, classes) => element(`span.label.${colour(name, classes)}`, name);

/** Results hold a feature's name, and its field in the form has its label. */
function titleOf(name) {
  const field = findAll("#trial [data-feature]").find((own) => JSON.parse(own.dataset.feature) === name);
  return field ? JSON.parse(field.dataset.title) : name;
}

function verdict(result, classes) {
  const likeliest = Object.entries(result.probabilities ?? {}).sort((a, b) => b[1] - a[1]);
  const odds = likeliest.slice(0, MAX_CLASSES).map(([name, share]) => {
    const line = element("li", element("span", name), element("span", percent(share)), bar(0, share));
    line.className = colour(name, classes);
    return line;
  });
  const prediction = classes.length ? label(result.prediction, classes) : String(result.prediction);
  const score = "score" in result && element("p.score", "Score ", element("b", String(result.score)));
  return element("div", element("h2", "Answer"), element("p.prediction", prediction), score, element("ul.odds", odds));
}

function reasons(result, classes) {
  const { explanation, minimal_reason: minimal, reason_codes: codes = [], warnings = [] } = result;
  return element(
    "div.why",
    element("h2", "Why"),
    element("p.reason", result.reason),
    codes.length > 0 && [
      element("p.note", "Reason codes, the strongest first:"),
      element("ol.codes", codes.map(({ code, text }) => element("li", element("code", code), " ", text))),
    ],
    minimal?.length > 0 && [
      element("p.note", "Enough for this answer, whatever else holds:"),
      element("p.minimal", minimal.map((condition) => [element("code", conditionText(condition)), " "])),
    ],
    evidence(result, classes),
    warnings.map((warning) => element("p.warning", warning.message)),
  );
}

function evidence(result, classes) {
  const { explanation } = result;
  return [
    "derived" in explanation && derivedValues(explanation.derived),
    explanation.kind === "sum" && ("base_points" in explanation ? points(result) : terms(result, classes)),
    explanation.kind === "neighbors" && neighbors(explanation.neighbors, classes),
  ];
}

/** What was computed from the record, and why each of a policy's models answered as it did. */
function derivedValues(derived) {
  const shown = (value) => (value === null ? "missing" : String(Number(value.toPrecision(10))));
  const lines = derived.map(({ name, expression, value }) => [[name, " ", element("small", `= ${expression}`)], shown(value)]);
  const held = new Map(derived.filter((own) => own.result).map((own) => [`${own.model}@${own.version}`, own.result]));
  const answers = [...held].map(([name, result]) =>
    element(
      "details.held",
      element("summary", `${name} answered ${result.prediction}`),
      element("p.reason", result.reason),
      evidence(result, Object.keys(result.probabilities)),
    ),
  );
  return [element("div.terms", table(["Derived", "Value"], lines)), answers];
}

function conditionText({ feature, op, value, column }) {
  const quoted = (word) => (/^[\p{L}\p{N}_./+-]+$/u.test(word) ? word : JSON.stringify(word));
  const test = `${quoted(titleOf(feature))} ${op}`;
  if (column !== undefined) return `${test} COLUMN ${quoted(titleOf(column))}`;
  if (value === null) return test;
  return `${test} ${Array.isArray(value) ? `{${value.map(quoted).join(", ")}}` : quoted(value)}`;
}

/** A scorecard, filled in. */
function points({ score, explanation }) {
  const lines = explanation.terms.map((term) => [titleOf(term.feature), term.bin, String(term.points)]);
  const base = ["Base points", "", String(explanation.base_points)];
  const total = [element("b", "Score"), "", element("b", String(score))];
  return element("div.terms", table(["Feature", "Bin", "Points"], [base, ...lines, total]));
}

/** What each value gave the answer over its nearest rival. A null score rules a class out. */
function terms({ prediction, explanation }, classes) {
  const scoreOf = (scores, name) => scores[name] ?? -Infinity;
  const [rival] = classes
    .filter((name) => name !== prediction)
    .sort((a, b) => scoreOf(explanation.scores, b) - scoreOf(explanation.scores, a));
  if (rival === undefined) return null;
  const named = explanation.terms.map((term) => [`${titleOf(term.feature)} = ${valueText(term.observed)}`, term.scores]);
  const strongest = [["base score", explanation.base], ...named]
    .map(([name, scores]) => ({ name, lead: scoreOf(scores, prediction) - scoreOf(scores, rival) }))
    .filter(({ lead }) => lead)
    .sort((a, b) => Math.abs(b.lead) - Math.abs(a.lead))
    .slice(0, MAX_TERMS);
  if (!strongest.length) return null;
  const scale = Math.max(0, ...strongest.map(({ lead }) => Math.abs(lead)).filter(Number.isFinite));
  const lines = strongest.map(({ name, lead }) => {
    const length = Math.min(Math.abs(lead) / scale, 1) / 2;
    const drawn = bar(lead > 0 ? 0.5 : 0.5 - length, length);
    drawn.classList.add("signed", colour(lead > 0 ? prediction : rival, classes));
    const figure = Number.isFinite(lead) ? `${lead > 0 ? "+" : ""}${lead.toFixed(3).replace("-", "−")}` : "rules out";
    return [name, drawn, figure];
  });
  const lead = `For ${prediction} over ${rival}${explanation.exact ? "" : ", estimated"}`;
  return element("div.terms", table([lead, "", ""], lines));
}

function neighbors(voters, classes) {
  if (!voters.length) return null;
  const lines = voters
    .slice(0, MAX_NEIGHBORS)
    .map((voter) => [voter.row ?? "others", label(voter.label, classes), rounded(voter.distance), rounded(voter.vote)]);
  const hidden = voters.length - lines.length;
  return [table(["Row", "Class", "Distance", "Vote"], lines), hidden > 0 && element("p.note", `and ${hidden} more`)];
}

function counterfactual({ changes, prediction, optimal }, record, classes, apply) {
  const part = (...children) => element("div.counterfactual", element("h2", "What would change it"), children);
  if (changes === null) {
    return part(element("p", optimal ? "No allowed change does." : "A bounded search found no change that does."));
  }
  const lines = Object.entries(changes).map(([feature, value]) =>
    element("li", element("span", titleOf(feature)), " ", element("span", valueText(record[feature]), " → ", element("b", valueText(value)))),
  );
  if (!lines.length) return part(element("p", "The answer is already ", label(prediction, classes)));
  return part(
    element("ul", lines),
    element("p.outcome", element("span", "gives ", label(prediction, classes)), button("Apply", () => apply(changes))),
    element("p.note", optimal ? "No smaller change does." : "A smaller change may exist."),
  );
}
