// The record's form. The case holds the values, so one that a field cannot show is still sent as it came.

class Field {
  constructor(control) {
    this.control = control;
    this.name = JSON.parse(control.dataset.feature);
    this.numeric = "numeric" in control.dataset;
    this.box = control.closest("label");
  }

  read() {
    const { tagName, value } = this.control;
    if (tagName === "SELECT") return JSON.parse(value);
    return this.numeric ? readNumber(value) : value || null;
  }

  /** What is sent for a record. Pasted numbers arrive as text. */
  valueIn(record) {
    const value = Object.hasOwn(record, this.name) ? record[this.name] : null;
    return this.numeric && typeof value === "string" ? readNumber(value) : value;
  }

  write(value) {
    const { control } = this;
    if (control.tagName !== "SELECT") {
      control.value = value ?? "";
      return;
    }
    find(".unlisted", control)?.remove();
    control.value = JSON.stringify(value === null ? null : String(value));
    if (control.selectedIndex >= 0) return;
    const unlisted = element("option.unlisted", value === null ? "(missing)" : `${value} (not listed)`);
    control.append(Object.assign(unlisted, { value: JSON.stringify(value), selected: true }));
  }

  /** `kind` is refused, warned, changed or fixed. */
  mark(kind, isOn) {
    this.box.classList.toggle(kind, isOn);
    if (kind === "refused") this.control.ariaInvalid = isOn;
  }
}

/** How a record from elsewhere differs from what this model reads. */
function mismatches(record, fields) {
  const lacking = fields.filter(({ name }) => !Object.hasOwn(record, name)).map(({ name }) => titleOf(name));
  const unread = Object.keys(record).filter((name) => !fields.some((field) => field.name === name));
  return [
    lacking.length > 0 && element("p.warning", `Not in the record, and so missing: ${lacking.join(", ")}.`),
    unread.length > 0 && element("p.note", `Not read by this model: ${unread.join(", ")}.`),
  ].filter(Boolean);
}
