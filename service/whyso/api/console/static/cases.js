// The case that is open for each model's name. It is kept in the tab's session storage and never in an
// address, which would reach the browser's history and servers' logs.

const MAX_UNDO_STEPS = 50;

/** A null `record` stands for the model's example. `source` says where the record came from. */
class Case {
  record = null;
  source = null;
  edited = false;
  unseen = null;
  held = [];
  aim = null;
  past = [];
  #key;

  constructor(reference) {
    this.#key = `whyso-case:${reference.split("@")[0]}`;
    Object.assign(this, JSON.parse(sessionStorage.getItem(this.#key)));
  }

  update(changes) {
    sessionStorage.setItem(this.#key, JSON.stringify(Object.assign(this, changes)));
  }

  /** An update that can be undone. */
  step(changes) {
    const { record, source, edited, unseen } = this;
    this.update({ ...changes, past: [...this.past, { record, source, edited, unseen }].slice(-MAX_UNDO_STEPS) });
  }

  open(record, source, unseen = null) {
    this.step({ record, source, unseen, edited: false });
  }

  undo() {
    this.update(this.past.pop());
  }
}

/** Shows a record in a model's Case tab. `unseen` is the request's option, if the record came with one. */
function openCase(reference, record, source, unseen) {
  new Case(reference).open(record, source, unseen);
  return go(`${reference}/case`);
}
