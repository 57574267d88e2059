// The Monitoring tab. A report may take a while, so it is fetched apart from the page.

const DAY_MS = 86_400_000;

tabs.monitoring = (panel) => {
  if (!find("#report", panel)) return;
  const { name } = find("main").dataset;
  startReport(name, find("#report-range"), find("#report"));
  startLookup(name, find("#lookup"), find("#decision"));
};

function startReport(name, form, report) {
  let latest = 0;

  async function load() {
    const turn = ++latest;
    const days = Number(form.elements.days.value);
    // From a day's start, so that the server can answer from its cache.
    const since = days ? new Date(Date.now() - (days - 1) * DAY_MS).toISOString().slice(0, 10) : "";
    report.ariaBusy = "true";
    const reply = await call("GET", `console/monitoring?${new URLSearchParams({ model: name, since })}`).catch((error) => error);
    if (turn !== latest) return;
    if (reply instanceof Error) report.replaceChildren(element("p.problem", `There is no report. ${reply.message}`));
    else report.innerHTML = reply.text; // The server's own markup, in which all data is escaped.
    report.ariaBusy = "false";
  }

  form.addEventListener("change", load);
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    load();
  });
  load();
}

function startLookup(name, form, found) {
  const versions = JSON.parse(form.dataset.versions);
  let latest = 0;

  function described(decision) {
    const { id, caller_id: callerId, time, version, prediction, score, reason, record, options } = decision;
    const isServed = versions.includes(version);
    const facts = {
      Decided: `${time.slice(0, 19).replace("T", " ")} UTC, by version ${version}${isServed ? "" : ", which is deleted"}`,
      Answer: score === undefined ? String(prediction) : `${prediction}, with ${score} points`,
      Reason: reason,
      "Decision id": id,
      ...(callerId !== null && { "Caller's id": String(callerId) }),
    };
    const source = `Decision ${id}, logged as ${prediction} by version ${version}`;
    const open = () => openCase(isServed ? `${name}@${version}` : name, record, source, options.unseen);
    return [
      element("dl", Object.entries(facts).map(([term, text]) => [element("dt", term), element("dd", text)])),
      button(isServed ? "Open as a case" : "Open as a case in the live version", open),
    ];
  }

  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    const turn = ++latest;
    const path = `v1/models/${name}/decisions/${encodeURIComponent(form.elements.decision.value.trim())}`;
    found.replaceChildren(element("p.note", "Searching the log…"));
    const shown = await callJson("GET", path, undefined, { admin: true }).then(described, (error) => [element("p.problem", error.message)]);
    if (turn === latest) found.replaceChildren(...shown);
  });
}
