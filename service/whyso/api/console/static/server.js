// Calls to the server, which ask for a token whenever one is wanted.

/** An error that whyso itself sent. */
class Refusal extends Error {
  constructor(status, { error, details = [], warnings = [] }) {
    super(error);
    Object.assign(this, { status, details, warnings });
  }
}

/** No reply of whyso's arrived, so it may or may not have acted on the request. */
class NoReply extends Error {}

/** One request with the given token. Resolves to the whole reply: its `status` and its `text`. */
async function send(method, path, token, { body, seconds } = {}) {
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  let response, text;
  try {
    response = await fetch(path, { method, headers, body, signal: seconds && AbortSignal.timeout(1000 * seconds) });
    text = await response.text();
  } catch (error) {
    if (error.name === "TimeoutError") throw new NoReply(`The server did not reply within ${seconds} s.`);
    throw new NoReply("The server cannot be reached, or its reply was lost.");
  }
  if (response.redirected) throw new NoReply("A gateway redirected the request. Reload the page, to sign in there.");
  if (response.ok) return { status: response.status, text };
  const said = parsedOrNull(text);
  if (typeof said?.error === "string" && Array.isArray(said.details)) throw new Refusal(response.status, said);
  throw new NoReply(`A gateway answered ${`${response.status} ${response.statusText}`.trim()} in place of the server.`);
}

/** `admin` marks a route that takes only the admin token. */
async function call(method, path, { admin = false, ...options } = {}) {
  for (;;) {
    const token = tokenFor(admin);
    try {
      return await send(method, path, token, options);
    } catch (error) {
      if (!(error.status === 401 || (error.status === 403 && HAS_ADMIN_ROUTES))) throw error;
      if (error.status === 401) forgetToken(token);
      if (tokenFor(admin) !== token && tokenFor(admin)) continue;
      const expired = token && error.status === 401 ? "The token that this tab had is no longer valid." : "";
      if (!(await askForToken({ admin, problem: expired }))) throw new Error(`This needs ${admin ? "the admin" : "a"} token.`);
    }
  }
}

async function callJson(method, path, value, options = {}) {
  return jsonOf(await call(method, path, { body: JSON.stringify(value), ...options }));
}

function jsonOf({ status, text }) {
  const value = status === 204 ? {} : parsedOrNull(text);
  if (!value) throw new NoReply("A gateway answered with a page of its own, in place of the server.");
  return value;
}

function parsedOrNull(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}
