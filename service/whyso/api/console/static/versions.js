// The Versions tab: promotions, rollbacks, shadows, canaries and removals.
//
// A `release` is what versions.py gives: a model's `live` version, `shadow`, `canary`, `rollback` and `versions`.

const CHANGE_SECONDS = 60;
const changeDialog = find("#change-dialog");
let offered;

/**
 * By a button's `data-change`, what it would do to a release. `request` is the method, the path under the model's and the body.
 * `isMade` tells from a later release whether that has happened, and `obstacle` why it no longer can.
 */
const CHANGES = {
  promote: (name, release, version) => ({
    title: `Promote ${name}@${version}?`,
    effect: `Callers of ${name} get version ${version} at once${replacing(release)}`,
    verb: "Promote",
    request: ({ force }) => ["PUT", "/aliases/live", { version, force, if_version: release.live }],
    isMade: (now) => now.live === version,
    done: () => `${name}@${version} is live.`,
  }),
  rollback: (name, release) => ({
    title: `Roll ${name} back?`,
    effect: `Callers of ${name} get version ${release.rollback} again at once${replacing(release)} A rollback goes ahead even if it breaks callers.`,
    verb: "Roll back",
    obstacle: !release.rollback && "There is no earlier live version to roll back to.",
    request: () => ["POST", "/rollback", { if_version: release.live }],
    isMade: (now) => now.live === release.rollback,
    done: (reply) => `${name}@${reply.version ?? release.rollback} is live again.`,
  }),
  shadow: (name, { live, shadow, canary }, version) => ({
    title: `Run ${name}@${version} as the shadow?`,
    effect: `It answers the same requests as version ${live}, for the log and metrics only. Callers see no change.`
      + (shadow ? ` Version ${shadow} stops being the shadow.` : "")
      + (canary?.version === version ? " Its canary ends." : ""),
    verb: "Start the shadow",
    obstacle: trafficObstacle(live, version),
    request: () => ["PUT", "/traffic", { shadow: version, canary: canary?.version === version ? null : canary }],
    isMade: (now) => now.shadow === version,
    done: () => `${name}@${version} is the shadow.`,
  }),
  canary: (name, { live, shadow, canary }, version) => ({
    title: `Give ${name}@${version} a share of the requests?`,
    effect: `It answers that share at once, and version ${live} answers the rest.`
      + (canary && canary.version !== version ? ` Version ${canary.version} stops being the canary.` : "")
      + (shadow === version ? " Its shadow ends." : ""),
    verb: canary?.version === version ? "Change the share" : "Start the canary",
    obstacle: trafficObstacle(live, version),
    percent: canary?.version === version ? canary.percent : 10,
    request: ({ percent, force }) => ["PUT", "/traffic", { shadow: shadow === version ? null : shadow, canary: { version, percent }, force }],
    isMade: (now, { percent }) => now.canary?.version === version && now.canary.percent === percent,
    done: (_, { percent }) => `${name}@${version} answers ${percent}% of the requests.`,
  }),
  "end-shadow": (name, { shadow, canary }) => ({
    title: `End the shadow of ${name}?`,
    effect: `Version ${shadow} stops answering for the log. Callers see no change.`,
    verb: "End the shadow",
    request: () => ["PUT", "/traffic", { canary }],
    isMade: (now) => !now.shadow,
    done: () => `${name} has no shadow now.`,
  }),
  "end-canary": (name, { live, shadow, canary }) => ({
    title: `End the canary of ${name}?`,
    effect: `Version ${canary?.version} stops answering, and version ${live} answers every request again.`,
    verb: "End the canary",
    request: () => ["PUT", "/traffic", { shadow }],
    isMade: (now) => !now.canary,
    done: () => `${name} has no canary now.`,
  }),
  delete: (name, _, version) => ({
    title: `Delete ${name}@${version}?`,
    effect: `Requests for ${name}@${version} fail from then on. Its file is archived, so its logged decisions still replay.`,
    verb: "Delete",
    destructive: true,
    request: () => ["DELETE", `/versions/${version}`],
    isMade: (now) => !now.versions.includes(version),
    done: () => `${name}@${version} is deleted.`,
  }),
  remove: (name, { live }) => ({
    title: `Remove ${name}?`,
    effect: `Every request for ${name} fails from then on. Its files are archived, so its logged decisions still replay.`,
    verb: "Remove",
    destructive: true,
    needsName: true,
    request: () => ["DELETE", live ? `?if_version=${live}` : ""],
    isMade: (now) => !now.versions.length,
    done: () => `${name} is removed.`,
    address: "",
  }),
};

function replacing({ live, shadow, canary }) {
  const ended = [shadow && "the shadow", canary && "the canary"].filter(Boolean).join(" and ");
  return `${live ? `, in place of version ${live}` : ""}.${ended && ` This ends ${ended}.`}`;
}

function trafficObstacle(live, version) {
  return live === version ? `Version ${version} is live.` : !live && "No version is live.";
}

tabs.versions = (panel) => {
  const { name, release } = JSON.parse(find("#versions").dataset.shown);
  panel.addEventListener("click", ({ target }) => {
    if (!target.dataset.change) return;
    openDialog(changeDialog);
    offerChange({ kind: target.dataset.change, name, release, version: Number(target.dataset.version) || null });
    find("#percent").value = offered.change.percent ?? "";
    find("input:enabled, [data-close]", changeDialog).focus();
  });
};

function offerChange(asked) {
  const { kind, name, release, version } = asked;
  const change = CHANGES[kind](name, release, version);
  const isGone = !release.versions.length || (version && !release.versions.includes(version));
  const obstacle = isGone ? `${version ? `${name}@${version}` : name} no longer exists.` : change.obstacle;
  offered = { ...asked, change };
  find("#change-title").textContent = change.title;
  find("#change-effect").textContent = obstacle || change.effect;
  Object.assign(find("#change-confirm"), { textContent: change.verb, disabled: Boolean(obstacle) });
  find("#change-confirm").classList.toggle("danger", Boolean(change.destructive));
  showField("#percent", "percent" in change);
  showField("#confirmed-name", Boolean(change.needsName));
  showBreaks([], []);
}

function showField(selector, shown) {
  find(selector).disabled = find(selector).closest("label").hidden = !shown;
}

function showBreaks(breaks, warnings) {
  find("#breaks").replaceChildren(...breaks.map(({ message }) => element("li", message)));
  find("#change-warnings").replaceChildren(...warnings.map(({ message }) => element("p.warning", message)));
  find("#breaks").hidden = !breaks.length;
  find("#force").checked = false;
  showField("#force", breaks.length > 0);
}

onSubmit(changeDialog, async () => {
  const { name, change } = offered;
  const choices = { force: find("#force").checked, percent: Number(find("#percent").value.replace(",", ".").replace("%", "")) };
  if (change.needsName && find("#confirmed-name").value.trim() !== name) throw new Error(`Type ${name} to confirm.`);
  if ("percent" in change && !(choices.percent > 0 && choices.percent <= 100)) {
    throw new Error("The share must be a number above 0, and up to 100.");
  }
  const reply = await makeChange(offered, choices);
  changeDialog.close();
  announce(change.address ?? `${name}/versions`, change.done(reply, choices), reply.warnings);
});

/** Resolves to the server's reply, or to an empty one if the change turns out to be made already. */
async function makeChange({ name, release, change }, choices) {
  const current = () => callJson("GET", `console/release?model=${name}`, undefined, { seconds: CHANGE_SECONDS });
  // Traffic is replaced whole, so a stale page would undo what someone else has done.
  let now = await current().catch((error) => {
    throw new Error(`${error.message} Nothing was sent.`);
  });
  let failure;
  if (isSameRelease(now, release)) {
    try {
      const [method, path, body] = change.request(choices);
      return await callJson(method, `v1/models/${name}${path}`, body, { admin: true, seconds: CHANGE_SECONDS });
    } catch (error) {
      failure = error;
    }
    // Whatever the failure says, the change may have been made. Only the server can tell.
    now = await current().catch(() => null);
  }
  if (now && !isSameRelease(now, release)) {
    if (change.isMade(now, choices)) return {};
    offerChange({ ...offered, release: now });
    await show({ focus: false });
    throw new Error(`${name} has changed since this page was loaded: ${rolesText(now)}. Your change was not made.`);
  }
  throw explainedFailure(failure, now);
}

function explainedFailure(failure, now) {
  if (failure instanceof NoReply) {
    const state = now ? "The change has not been made so far." : "The change may have been made.";
    return new Error(`${failure.message} ${state} Trying again is safe.`);
  }
  if (failure.status !== 409 || !failure.details.length) return failure;
  showBreaks(failure.details, failure.warnings);
  return new Error("This would break callers:");
}

/** An upload meanwhile changes nothing that a change depends on. */
function isSameRelease(now, then) {
  const roles = ({ live, shadow, canary, rollback }) => JSON.stringify([live, shadow, canary, rollback]);
  return roles(now) === roles(then) && then.versions.every((version) => now.versions.includes(version));
}

function rolesText({ live, shadow, canary }) {
  const roles = [shadow && `version ${shadow} is the shadow`, canary && `version ${canary.version} answers ${canary.percent}%`];
  return [live ? `version ${live} is live` : "nothing is live", ...roles].filter(Boolean).join(", ");
}

/** Shows a page, and above it what has just been done. */
async function announce(address, message, warnings = []) {
  await go(address);
  notify(message);
  if (warnings.length) find("#notice").append(element("span.warning", warnings.map((own) => own.message).join("\n")));
}
