// Numbers and records, read from what people type and paste.

/** With a decimal point or comma. Anything else stays text, as does 1,234, which reads in two ways. */
function readNumber(text) {
  const written = text.trim().replace("−", "-");
  if (written === "") return null;
  const isClear = /^[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?$/i.test(written) && !/^[+-]?[1-9]\d{0,2},\d{3}$/.test(written);
  const number = Number(written.replace(",", "."));
  return isClear && Number.isFinite(number) ? number : text;
}

/** JSON, or a line of names and a line of values. */
function readRecord(text) {
  const records = /^\s*[{[]/.test(text) ? jsonRecords(text) : tableRecords(text);
  if (records.length !== 1) throw new Error(`A case is one record, and this holds ${records.length}.`);
  const [record] = records;
  if (!record || typeof record !== "object" || Array.isArray(record)) throw new Error("A record is a JSON object.");
  const nested = Object.keys(record).find((name) => record[name] instanceof Object);
  if (nested !== undefined) throw new Error(`${nested} holds a list or an object, and not one value.`);
  return record;
}

/** A record, a list of them, a request's body or a line of the decision log. */
function jsonRecords(text) {
  let value;
  try {
    value = JSON.parse(text.trim());
  } catch (error) {
    throw new Error(`This is not valid JSON. ${error.message}`);
  }
  return [[value.records, value.record].find((own) => own instanceof Object) ?? value].flat();
}

function tableRecords(text) {
  const [names = [], ...rows] = tableCells(text.replace(/^\uFEFF?[\r\n]*/, ""));
  if (!rows.length) throw new Error("Paste a JSON record, or a line of column names and a line of values.");
  const repeated = names.find((name, place) => name && names.indexOf(name) < place);
  if (repeated) throw new Error(`Two columns are named ${repeated}.`);
  return rows.map((cells) => {
    if (cells.length !== names.length) throw new Error(`The first line must name each column. Names: ${names.length}, values: ${cells.length}.`);
    return Object.fromEntries(names.map((name, place) => [name, cells[place] || null]));
  });
}

function tableCells(text) {
  const header = text.split("\n")[0].replace(/"[^"]*"/g, "");
  const separator = ["\t", ";"].find((own) => header.includes(own)) ?? ",";
  const cell = new RegExp(`(?: *"((?:[^"]|"")*)" *|([^${separator}\n]*))(${separator}|\n)`, "g");
  const lines = [[]];
  for (const [, quoted, plain, end] of `${text}\n`.matchAll(cell)) {
    lines.at(-1).push(quoted?.replaceAll('""', '"') ?? plain.trim());
    if (end === "\n") lines.push([]);
  }
  return lines.filter((cells) => cells.some(Boolean));
}
