// Why a model answered as it did: the evidence of each kind of explanation.

const MAX_NEIGHBORS = 10;

const fourDigits = (number) => String(Number(number.toPrecision(4)));

/** `drawing` is that of the model that gave this result. Only kinds that name no deciders lack one. */
function evidence(result, classes, record, drawing) {
  const { explanation, minimal_reason: minimal } = result;
  return [
    explanation.kind === "rule" && conditionsMet(explanation),
    explanation.kind === "votes" && votes(explanation.rules, classes),
    explanation.kind === "path" && paths(explanation.paths, classes, drawing),
    explanation.kind === "sum" && ("base_points" in explanation ? points(result) : waterfall(result, classes)),
    explanation.kind === "neighbors" && neighbors(explanation.neighbors, classes),
    revealedRows(explanation.neighbors ?? explanation.support_vectors ?? [], classes, record),
    whereDrawn(explanation, drawing),
    minimal?.length > 0 && [
      element("h3", "Enough for this answer, whatever else holds"),
      element("p.minimal", minimal.map((condition) => [element("code", conditionText(condition)), " "])),
    ],
    "derived" in explanation && derivedValues(explanation, record, drawing),
  ];
}

/** A tree's heaviest path comes first. */
function whereDrawn(explanation, drawing) {
  const ids = deciders(explanation).map(({ id }) => id).filter((id) => id !== "other" || !explanation.paths);
  const drawn = ids.map((id) => drawnDecider(drawing, id));
  const beyond = ids.filter((_, place) => !drawn[place]?.dataset.id);
  const target = drawn.find(Boolean);
  const ending = explanation.paths ? " The path is lit as far as it is drawn." : "";
  return [
    beyond.length > 0 && !("base_points" in explanation) && element("p.note.undrawn", `The model is too large to draw whole, and the drawing leaves out ${beyond.join(", ")}.${ending}`),
    target ? element("p", linkButton("Show in the model", () => reveal(target))) : null,
  ];
}

function linkButton(text, action) {
  const made = button(text, action);
  made.className = "link";
  return made;
}

function conditionText({ feature, op, value, column }) {
  const quoted = (word) => (/^[\p{L}\p{N}_./+-]+$/u.test(word) ? word : JSON.stringify(word));
  const test = `${quoted(titleOf(feature))} ${op}`;
  if (column !== undefined) return `${test} COLUMN ${quoted(titleOf(column))}`;
  if (value === null) return test;
  return `${test} ${Array.isArray(value) ? `{${value.map(quoted).join(", ")}}` : quoted(value)}`;
}

function conditionsMet({ id, conditions }) {
  const lines = conditions.map((condition) => [element("code", conditionText(condition)), observedText(condition.feature, condition.observed)]);
  return lines.length > 0 && element("div.conditions", table([`${id} asks`, "This record"], lines));
}

function votes(rules, classes) {
  const voted = classes.filter((name) => rules.some((rule) => rule.votes[name]));
  const line = (name, among) => [name, voted.map((own) => approximate(sumOf(among.map((rule) => rule.votes[own] ?? 0))))].flat();
  const lines = [...rules.map((rule) => line(rule.id, [rule])), line("All votes", rules)];
  return element("div.terms.totalled", table(["Rule", ...voted.map((name) => label(name, classes))], lines));
}

function paths(taken, classes, drawing) {
  if (taken.length === 1) return conditionsMet(taken[0]);
  const lines = taken.map(({ id, weight, probabilities, value }) => {
    const drawn = drawnDecider(drawing, id);
    const name = id === "other" ? "Lighter paths" : drawn ? linkButton(id, () => reveal(drawn)) : id;
    const [likeliest, share] = Object.entries(probabilities ?? {}).sort((a, b) => b[1] - a[1])[0] ?? [];
    return [name, probabilities ? [label(likeliest, classes), ` ${percent(share)}`] : approximate(value), percent(weight)];
  });
  return element("div.terms.paths", table(["Leaf", classes.length ? "Likeliest class" : "Value", "Weight"], lines));
}

/** A scorecard, filled in. */
function points(result) {
  const { score, explanation } = result;
  const lines = explanation.terms.map(({ feature, bin, points }) => [[titleOf(feature), " ", reasonRank(result, feature)], bin, String(points)]);
  const all = [["Base points", "", String(explanation.base_points)], ...lines, ["Score", "", String(score)]];
  return element("div.terms.totalled", table(["Feature", "Bin", "Points"], all));
}

function neighbors(voters, classes) {
  const line = (row, name, distance, among) => [row, label(name, classes), distance, fourDigits(sumOf(among.map(({ vote }) => vote)))];
  const nearest = voters.slice(0, MAX_NEIGHBORS).filter(({ row }) => row !== null);
  const further = Map.groupBy(voters.slice(nearest.length), (voter) => voter.label);
  const lines = [
    ...nearest.map((voter) => line(String(voter.row), voter.label, fourDigits(voter.distance), [voter])),
    ...[...further].map(([name, among]) => line(`${sumOf(among.map(({ rows = 1 }) => rows))} more`, name, "", among)),
  ];
  return lines.length > 0 && element("div.terms", table(["Row", "Class", "Distance", "Vote"], lines));
}

/** The training rows that a model may reveal, beside the record. */
function revealedRows(entries, classes, record) {
  const rows = entries.filter(({ values }) => values).slice(0, MAX_NEIGHBORS);
  if (!rows.length) return null;
  const lines = Object.keys(rows[0].values).map((name) => {
    const own = Object.hasOwn(record, name) ? valueText(record[name]) : "";
    const cells = rows.map(({ values }) => valueText(values[name]));
    return [titleOf(name), own, ...cells.map((text) => element(own && text !== own ? "mark" : "span", text))];
  });
  const headings = rows.map(({ row, label: name }) => [`Row ${row} `, label(name, classes)]);
  return [
    element("h3", "These training rows, marked where they differ"),
    element("div.examples", table(["Feature", "This record", ...headings], lines)),
  ];
}

/** What was computed from the record, and why each of a policy's models answered as it did. */
function derivedValues(explanation, record, drawing) {
  const lines = explanation.derived.map(({ name, expression, value }) => [
    [name, " ", element("small", `= ${expression}`)],
    value === null ? "missing" : approximate(value),
  ]);
  const answers = [...heldResults(explanation)].map(([name, result]) => {
    const beneath = heldDrawing(drawing, name);
    const classes = JSON.parse(beneath.dataset.classes);
    const summary = element("summary", `${name} answered `, answerLabel(result, classes));
    const parts = element("div.parts", element("p.reason", result.reason), evidence(result, classes, record, beneath));
    return Object.assign(element("details.held", summary, parts), { open: true });
  });
  return [element("div.terms", table(["Derived", "Value"], lines)), answers];
}
