// The API token and the admin token. They are kept apart, and only once the server has accepted them.

const API_TOKEN = "whyso-token";
const ADMIN_TOKEN = "whyso-admin-token";
const HAS_ADMIN_ROUTES = "adminRoutes" in document.body.dataset;
const tokenDialog = find("#token-dialog");
let wantsAdminToken = false;

/** The admin token opens every route, but is sent to the others only if there is no API token. */
function tokenFor(admin) {
  const [first, second] = admin ? [ADMIN_TOKEN, API_TOKEN] : [API_TOKEN, ADMIN_TOKEN];
  return sessionStorage.getItem(first) ?? sessionStorage.getItem(second);
}

function forgetToken(token) {
  for (const key of [API_TOKEN, ADMIN_TOKEN]) {
    if (sessionStorage.getItem(key) === token) sessionStorage.removeItem(key);
  }
}

/** Resolves to "entered", "forgotten", or nothing if the dialog is cancelled. */
function askForToken({ admin = false, problem = "" } = {}) {
  if (!tokenDialog.open) {
    const held = Object.entries({ "the API token": API_TOKEN, "the admin token": ADMIN_TOKEN })
      .filter(([, key]) => sessionStorage.getItem(key))
      .map(([words]) => words);
    wantsAdminToken = admin;
    find("#token-title").textContent = admin ? "Enter the admin token" : "Enter a token";
    find("#tokens-held span").textContent = `This tab has ${held.join(" and ")}.`;
    find("#tokens-held").hidden = !held.length;
    find("#forget-tokens").hidden = admin;
    openDialog(tokenDialog, problem);
  }
  return new Promise((resolve) => {
    tokenDialog.addEventListener("close", () => resolve(tokenDialog.returnValue), { once: true });
  });
}

onSubmit(tokenDialog, async () => {
  const token = find("#token").value.trim();
  find("#token").select(); // If it is refused, typing replaces it.
  const { admin, refusal } = jsonOf(await send("GET", "console/rights", token, { seconds: 30 }));
  if (wantsAdminToken && !admin) throw new Error(refusal);
  sessionStorage.setItem(admin ? ADMIN_TOKEN : API_TOKEN, token);
  tokenDialog.close("entered");
});

find("#forget-tokens").addEventListener("click", () => {
  for (const key of [API_TOKEN, ADMIN_TOKEN]) sessionStorage.removeItem(key);
  tokenDialog.close("forgotten");
});

find("#open-token").addEventListener("click", async () => {
  const outcome = await askForToken();
  // A page that is on show stays as it is, with all that was typed into it.
  if (outcome === "forgotten" || (outcome && find("main.empty"))) await show({ focus: false });
  if (outcome) notify(outcome === "entered" ? "The token is accepted." : "The tokens are forgotten.");
});
