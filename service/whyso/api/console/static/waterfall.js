// A sum as a waterfall: from the base, through each feature's contribution, to the answer.

const MAX_STEPS = 8;

function waterfall(result, classes, most = MAX_STEPS) {
  const { prediction, explanation } = result;
  const scoreOf = (name) => explanation.scores[name] ?? -Infinity;
  const [rival] = classes.filter((name) => name !== prediction).sort((a, b) => scoreOf(b) - scoreOf(a));
  if (rival === undefined) return null;
  if (!Number.isFinite(scoreOf(prediction) - scoreOf(rival))) return ruledOut(explanation, classes);

  const scale = explanation.link === "identity" ? probabilityScale(prediction) : logOddsScale(prediction, rival, explanation);
  const terms = explanation.terms
    .map((term) => ({ name: termName(term), size: scale.measure(term.scores) }))
    .sort((a, b) => Math.abs(b.size) - Math.abs(a.size));
  const rest = terms.length > most + 1 ? terms.splice(most) : [];
  const showAll = () => {
    const all = waterfall(result, classes, Infinity);
    made.replaceWith(all);
    find(".wide", all).focus({ preventScroll: true });
  };
  const steps = [
    { name: "Base", size: scale.measure(explanation.base) },
    ...terms,
    rest.length && { name: linkButton(`${rest.length} other features`, showAll), size: sumOf(rest.map(({ size }) => size)) },
    explanation.remainder && { name: "Left over by the estimate", size: scale.measure(explanation.remainder) },
  ].filter(Boolean);
  const made = element(
    "div.terms.totalled.waterfall",
    table([scale.title, "", ""], stepLines(steps, (size) => colour(size > 0 ? prediction : rival, classes))),
    element("p.note", scale.note(result), !explanation.exact && " The contributions are estimates."),
  );
  return made;
}

const termName = ({ feature, observed }) => [titleOf(feature), " ", element("small", `= ${observedText(feature, observed)}`)];

function probabilityScale(prediction) {
  return {
    title: `Probability of ${prediction}, in %`,
    measure: (scores) => 100 * scores[prediction],
    note: () => "The total is the probability.",
  };
}

function logOddsScale(prediction, rival, { temperature }) {
  const scaled = temperature === 1 ? "" : ` Scores are divided by the temperature, ${approximate(temperature)}.`;
  return {
    title: `Log-odds of ${prediction} over ${rival}`,
    measure: (scores) => (scores[prediction] - scores[rival]) / temperature,
    note: ({ probabilities: own }) =>
      `The total sets ${percent(own[prediction])} against ${percent(own[rival])}.` +
      `${own[prediction] < own[rival] ? ` It is below zero, and the cut-off makes ${prediction} the answer.` : ""}${scaled}`,
  };
}

/** Each figure is the difference of two rounded running totals, so the figures add up as they are shown. */
function stepLines(steps, colourOf) {
  const totals = steps.reduce((running, { size }) => [...running, running.at(-1) + size], [0]);
  const [low, high] = [Math.min(...totals), Math.max(...totals)];
  const span = high - low || 1;
  const decimals = Math.min(Math.max(2 - Math.floor(Math.log10(span)), 1), 12);
  const line = (name, from, to) => {
    const drawn = bar((Math.min(from, to) - low) / span, Math.abs(to - from) / span);
    drawn.classList.add(colourOf(to - from));
    drawn.style.setProperty("--zero", `${(-100 * low) / span}%`);
    const shown = to.toFixed(decimals) - from.toFixed(decimals);
    return [name, drawn, `${shown < 0 ? "−" : shown > 0 ? "+" : ""}${Math.abs(shown).toFixed(decimals)}`];
  };
  return [...steps.map(({ name }, place) => line(name, totals[place], totals[place + 1])), line("Total", 0, totals.at(-1))];
}

/** A null score rules a class out, and then there is nothing to add up. */
function ruledOut({ terms, scores }, classes) {
  const lines = terms
    .map((term) => [termName(term), classes.filter((name) => term.scores[name] === null).map((name) => [label(name, classes), " "])])
    .filter(([, names]) => names.length);
  const noneLeft = classes.every((name) => scores[name] === null);
  return [
    lines.length > 0 && element("div.conditions", table(["Value", "Rules out"], lines)),
    noneLeft && element("p.note", "Every class is ruled out, so the base scores decide."),
  ];
}
