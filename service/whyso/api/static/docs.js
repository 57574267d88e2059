// Starts Swagger UI, whose own script comes before this one.

{
  // The console keeps its tokens under the same keys, so a token is entered once for both.
  const [API_TOKEN, ADMIN_TOKEN] = ["whyso-token", "whyso-admin-token"];
  const [signIn, problem, models] = ["sign-in", "problem", "model"].map((id) => document.getElementById(id));
  let token = sessionStorage.getItem(API_TOKEN) ?? sessionStorage.getItem(ADMIN_TOKEN);

  const report = (error) => (problem.textContent = error.message);

  async function read(path) {
    const response = await fetch(path, { headers: token ? { Authorization: `Bearer ${token}` } : {} });
    if (response.ok) return response.json();
    const said = await response.json().catch(() => ({}));
    throw new Error(said.error ?? `The server answered ${response.status}.`, { cause: response.status });
  }

  /** The document, with a model's name and example record first among the examples of the routes that only read. */
  function withExamplesOf({ name, version, example }, described) {
    const spec = structuredClone(described);
    const variables = { reference: name, name, selector: String(version) };
    const reading = Object.values(spec.paths).flatMap(Object.values).filter(({ security }) => !security[0]?.admin);
    for (const { operationId, parameters, requestBody } of reading) {
      for (const parameter of parameters) parameter.example = variables[parameter.name] ?? parameter.example;
      if (!requestBody) continue;
      const body = requestBody.content["application/json"];
      const value = operationId.endsWith("infer") ? { inputs: Object.entries(example).map(tensor) } : { records: [example] };
      body.examples = { own: { summary: `A record for ${name}`, value }, ...body.examples };
    }
    return spec;
  }

  function tensor([name, value]) {
    return { name, shape: [1], datatype: typeof value === "number" ? "FP64" : "BYTES", data: [value] };
  }

  async function draw(described) {
    problem.textContent = "";
    const model = models.value && (await read(`v1/models/${models.value}`).catch((error) => void report(error)));
    const spec = model ? withExamplesOf(model, described) : described;
    const node = document.createElement("div");
    document.getElementById("viewer").replaceChildren(node);
    const viewer = SwaggerUIBundle({
      domNode: node,
      // Behind a proxy, the routes lie under this page's folder.
      spec: { ...spec, servers: [{ url: new URL(".", location).href.slice(0, -1) }] },
      deepLinking: true,
      tryItOutEnabled: true,
      validatorUrl: null,
      onComplete: () => token && viewer.preauthorizeApiKey("api", token),
    });
  }

  async function start() {
    const described = await read("openapi.json");
    signIn.hidden = true;
    const listing = await read("v1/models").catch(() => ({ models: [] }));
    const live = listing.models.filter(({ aliases }) => aliases.live);
    models.replaceChildren(...live.map(({ name }) => new Option(name)));
    models.parentElement.hidden = !live.length;
    models.addEventListener("change", () => draw(described));
    await draw(described);
  }

  signIn.addEventListener("submit", (event) => {
    event.preventDefault();
    token = signIn.elements.token.value.trim();
    start().then(() => sessionStorage.setItem(API_TOKEN, token), report);
  });

  start().catch((error) => {
    signIn.hidden = error.cause !== 401;
    if (signIn.hidden) report(error);
    else signIn.elements.token.focus();
  });
}
