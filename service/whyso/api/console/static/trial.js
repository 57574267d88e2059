// The Case tab: a record, the steering of its counterfactual, and the answer.

const TYPING_PAUSE_MS = 200;

tabs.case = (panel) => new Trial(panel);

class Trial {
  /** Counts the changes and questions, so that a reply to an earlier one is dropped. */
  #turn = 0;
  #pause;
  /** Typing in one field is one step to undo. */
  #typingIn = null;

  constructor(panel) {
    this.panel = panel;
    this.form = find("#trial");
    this.model = JSON.parse(this.form.dataset.model);
    this.case = new Case(this.model.reference);
    this.fields = findAll("[data-feature]", this.form).map((control) => new Field(control));
    this.listenToForm();
    this.listenToSteering();
    this.listenToDialogs();
    this.replaced();
  }

  get record() {
    return this.case.record ?? this.model.example;
  }

  /** The model's own fixed features are always held, and another version's may be unknown to this one. */
  get held() {
    const boxes = findAll("[data-fixed]", this.panel).map((box) => [JSON.parse(box.dataset.fixed), box]);
    return boxes.filter(([name, box]) => box.disabled || this.case.held.includes(name)).map(([name]) => name);
  }

  get aim() {
    return this.model.classes.includes(this.case.aim) ? this.case.aim : null;
  }

  listenToForm() {
    for (const field of this.fields) {
      field.control.addEventListener("input", () => this.edit(field));
      // Shows how the text was read: 39,5 becomes 39.5.
      if (field.numeric) field.control.addEventListener("change", () => field.write(field.read()));
    }
    this.form.addEventListener("submit", async (event) => {
      event.preventDefault();
      await this.explain();
      find("#answer")?.scrollIntoView({ block: "nearest" });
    });
    // A double click would log the decision twice.
    find("#explain").addEventListener("click", (event) => event.detail > 1 && event.preventDefault());
    find("#undo").addEventListener("click", () => {
      this.case.undo();
      this.replaced();
    });
    find("#reset").addEventListener("click", () => {
      this.case.open(null, null);
      this.replaced();
    });
  }

  listenToSteering() {
    find("#steering")?.addEventListener("input", ({ target }) => {
      if (target.id === "aim") {
        this.case.update({ aim: JSON.parse(target.value) });
      } else {
        const name = JSON.parse(target.dataset.fixed);
        const others = this.case.held.filter((own) => own !== name);
        this.case.update({ held: target.checked ? [...others, name] : others });
      }
      this.changed();
    });
  }

  listenToDialogs() {
    const [paste, carry] = [find("#paste-dialog"), find("#carry-dialog")];
    find("#open-paste").addEventListener("click", () => {
      openDialog(paste);
      find("#pasted").value = JSON.stringify(this.record, null, 2);
      find("#pasted").select();
    });
    onSubmit(paste, () => {
      const record = readRecord(find("#pasted").value);
      const isForeign = this.fields.length && !this.fields.some(({ name }) => Object.hasOwn(record, name));
      if (isForeign) throw new Error(`It has none of this model's columns, such as ${this.fields[0].name}.`);
      this.case.open(record, "A pasted record");
      paste.close();
      this.replaced();
    });
    if (!carry) return;
    find("#open-carry").addEventListener("click", () => openDialog(carry));
    onSubmit(carry, () => {
      const reference = find("#carry-to").value;
      const { source, edited, unseen, held } = this.case;
      const there = new Case(reference);
      there.step({ record: this.record, source: source ?? `From ${this.model.reference}`, edited, unseen });
      there.update({ held: [...new Set([...there.held, ...held])] });
      carry.close();
      return go(`${reference}/case`);
    });
  }

  edit(field) {
    const changes = { record: { ...this.record, [field.name]: field.read() }, edited: true };
    if (this.#typingIn === field) this.case.update(changes);
    else this.case.step(changes);
    this.#typingIn = field;
    this.changed();
  }

  async apply(changes) {
    this.case.step({ record: { ...this.record, ...changes }, edited: true });
    this.replaced();
    for (const field of this.fields) field.mark("changed", Object.hasOwn(changes, field.name));
    find("#counterfactual").focus({ preventScroll: true }); // The button that had the focus is disabled.
    await this.explain();
  }

  /** After anything but typing has changed the record. */
  replaced() {
    this.#typingIn = null;
    for (const field of this.fields) {
      field.write(field.valueIn(this.record));
      field.mark("changed", false);
    }
    this.changed(0);
  }

  changed(pause = TYPING_PAUSE_MS) {
    this.#turn++;
    clearTimeout(this.#pause);
    this.showCase();
    this.panel.classList.add("stale");
    find("#apply")?.setAttribute("disabled", "");
    // A decision log is for decisions, so with one nothing is asked until someone asks.
    if (this.model.logged) highlight(null);
    else this.#pause = setTimeout(() => this.form.isConnected && this.explain(), pause);
  }

  showCase() {
    const { held, case: { source, edited, past, record } } = this;
    find("#source").textContent = `${source ?? "The model's example"}${edited ? ", edited" : ""}`;
    find("#mismatches").replaceChildren(...mismatches(this.record, this.fields));
    find("#undo").disabled = !past.length;
    find("#reset").disabled = !record;
    for (const field of this.fields) field.mark("fixed", held.includes(field.name));
    if (!find("#steering")) return;
    find("#aim").value = JSON.stringify(this.aim);
    find("#held").textContent = held.map(titleOf).join(", ") || "none ticked";
    for (const box of findAll("[data-fixed]")) box.checked = held.includes(JSON.parse(box.dataset.fixed));
  }

  async explain() {
    clearTimeout(this.#pause);
    const turn = ++this.#turn;
    const record = Object.fromEntries(this.fields.map((field) => [field.name, field.valueIn(this.record)]));
    const [result, refusal] = await this.ask(record).then(
      (result) => [result, null],
      (error) => [null, error],
    );
    if (turn !== this.#turn || !this.form.isConnected) return;
    this.panel.classList.remove("stale");
    this.showAnswer(record, result, refusal);
  }

  async ask(record) {
    const { reference, minimal, classes } = this.model;
    const request = { records: [record], ids: ["console"], minimal, unseen: this.case.unseen ?? undefined };
    if (classes.length) request.counterfactual = { to: this.aim, fixed: this.held };
    return (await callJson("POST", `v1/models/${reference}/explain`, request)).results[0];
  }

  showAnswer(record, result, refusal) {
    const { classes } = this.model;
    const names = (remarks = []) => remarks.map(({ feature }) => feature);
    for (const field of this.fields) {
      field.mark("refused", names(refusal?.details).includes(field.name));
      field.mark("warned", names(result?.warnings).includes(field.name));
    }
    highlight(result);
    find("#verdict").replaceChildren(result ? verdict(result, classes) : problems(refusal, record, this.fields));
    find("#glance").replaceChildren(result ? answerLabel(result, classes) : "No answer");
    find("#evidence").replaceChildren(result ? element("div.parts", evidence(result, classes, record, find("#model"))) : "");
    const apply = (changes) => this.apply(changes);
    find("#change")?.replaceChildren(result ? counterfactual(result.counterfactual, record, classes, apply) : "");
    find("#why").hidden = !result;
  }
}
