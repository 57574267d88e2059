// Uploading, promoting and rolling back.

const uploadDialog = find("#upload-dialog");
const promoteDialog = find("#promote-dialog");
let promotion;

find("#open-upload").addEventListener("click", () => openDialog(uploadDialog));

find("#upload-file").addEventListener("change", ({ target: { files } }) => {
  find("#upload-name").value ||= files[0]?.name.replace(/\.whyso$/, "") ?? "";
});

onSubmit(uploadDialog, async () => {
  const path = `v1/models/${encodeURIComponent(find("#upload-name").value.trim())}/versions`;
  const response = await call("POST", path, find("#upload-file").files[0]);
  const { name, version, aliases } = await response.json();
  uploadDialog.close();
  await go(`${name}@${version}/versions`);
  const stored = response.status === 201 ? "Stored as" : "This file is already";
  const live = aliases.live === version ? "It is live." : "Callers get it once it is promoted, under Versions.";
  notify(`${stored} ${name}@${version}. ${live}`);
});

tabs.versions = (panel) => {
  panel.addEventListener("click", ({ target }) => target.dataset.promote && offerPromotion(target));
};

function offerPromotion(pressed) {
  const { name, live } = find("#versions").dataset;
  promotion = { name, version: Number(pressed.dataset.promote), live: Number(live) || undefined };
  const verb = pressed.textContent;
  find("#promote-title").textContent = `${verb} ${name} to version ${promotion.version}?`;
  find("#promote-effect").textContent = `Its callers get this version at once${live && `, in place of version ${live}`}.`;
  find("#promote-confirm").textContent = verb;
  find("#force-choice").hidden = true;
  openDialog(promoteDialog);
}

onSubmit(promoteDialog, async () => {
  const { name, version, live } = promotion;
  // `if_version` keeps a page that has gone stale from undoing someone else's promotion.
  const asked = { version, if_version: live, force: find("#force").checked };
  await callJson("PUT", `v1/models/${name}/aliases/live`, asked).catch((refusal) => {
    if (refusal.status === 409 && refusal.details.length) find("#force-choice").hidden = false;
    throw refusal;
  });
  promoteDialog.close();
  await go(`${name}/versions`);
  notify(`${name}@${version} is live.`);
});
