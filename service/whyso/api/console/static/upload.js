// Uploading a model file.

const uploadDialog = find("#upload-dialog");
const uploadName = find("#upload-name");
let modelNames = [];

function describeUpload() {
  const name = uploadName.value.trim();
  const isNew = name !== "" && !modelNames.includes(name);
  const effect = find("#upload-effect");
  effect.className = isNew ? "warning" : "note";
  effect.textContent = isNew
    ? `There is no model named ${name}. This makes a new one, which is live at once.`
    : name && `The file becomes the next version of ${name}. Callers get it only once it is promoted.`;
  find(".primary", uploadDialog).textContent = isNew ? "Make a new model" : "Upload";
}

function knowModels(names) {
  modelNames = names;
  find("#model-names").replaceChildren(...names.map((name) => new Option(name)));
  describeUpload();
}

find("#open-upload").addEventListener("click", () => {
  openDialog(uploadDialog);
  // Never the file's name: in a model directory, that is a version's number.
  uploadName.value = find("main")?.dataset.name ?? "";
  knowModels(findAll(".models a").map(({ hash }) => hash.slice(1).split("/")[0]));
});

uploadName.addEventListener("input", describeUpload);

onSubmit(uploadDialog, async () => {
  const name = uploadName.value.trim();
  const isNew = !modelNames.includes(name);
  knowModels((await callJson("GET", "v1/models")).models.map((model) => model.name));
  if (isNew === modelNames.includes(name)) {
    throw new Error(`Nothing was uploaded, since ${name} has been ${isNew ? "made" : "removed"} meanwhile. Confirm again to go ahead.`);
  }
  const { version, aliases, stored } = await upload(name, find("#upload-file").files[0]);
  uploadDialog.close();
  const label = `${name}@${version}`;
  const what = isNew ? `Made the new model ${label}` : stored ? `Stored as ${label}` : `This file is already ${label}`;
  announce(`${label}/versions`, `${what}. ${aliases.live === version ? "It is live." : "Callers get it once it is promoted."}`);
});

async function upload(name, file) {
  // A file that changed since it was chosen would otherwise fail as if the network had.
  const body = await file.arrayBuffer().catch(() => {
    throw new Error(`${file.name} cannot be read. If it has changed, choose it again.`);
  });
  try {
    const reply = await call("POST", `v1/models/${encodeURIComponent(name)}/versions`, { body, admin: true });
    return { ...jsonOf(reply), stored: reply.status === 201 };
  } catch (error) {
    if (!(error instanceof NoReply)) throw error;
    throw new Error(`${error.message} The file may have been stored. Trying again is safe: the same file is never stored twice.`);
  }
}
