// Calls to the server, which ask for a token whenever one is wanted.

const TOKEN_KEY = "whyso-token";
const tokenDialog = find("#token-dialog");

class Refusal extends Error {
  constructor(status, { error, details = [] }) {
    super(error);
    Object.assign(this, { status, details });
  }
}

async function call(method, path, body) {
  for (;;) {
    const token = sessionStorage.getItem(TOKEN_KEY);
    const headers = token ? { Authorization: `Bearer ${token}` } : {};
    const response = await fetch(path, { method, headers, body }).catch(() => {
      throw new Error("The server cannot be reached.");
    });
    if (response.ok) return response;
    // A proxy's refusal need not be JSON.
    const said = await response.json().catch(() => ({ error: `The server answered ${response.status}.` }));
    const wantsToken = response.status === 401 || (response.status === 403 && token);
    if (!wantsToken) throw new Refusal(response.status, said);
    if (!(await askForToken(token ? said.error : ""))) throw new Error("This needs a token.");
  }
}

async function callJson(method, path, value) {
  return (await call(method, path, JSON.stringify(value))).json();
}

/** Whether a token was entered. An empty one forgets the last. */
function askForToken(problem) {
  if (!tokenDialog.open) openDialog(tokenDialog, problem);
  return new Promise((resolve) => {
    tokenDialog.addEventListener("close", () => resolve(tokenDialog.returnValue === "entered"), { once: true });
  });
}

onSubmit(tokenDialog, () => {
  sessionStorage.setItem(TOKEN_KEY, find("#token").value.trim());
  tokenDialog.close("entered");
});
