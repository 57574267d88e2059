"""One small mixed table, saved in many ways, is the same training data and gets the same answers."""

import bz2
import csv
import gzip
import io
import json
import lzma
import unicodedata
import zipfile

import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from whyso.errors import InvalidInput
from whyso.tables import table
from whyso.tables.bulk.binding import read_batches
from whyso.tables.read_options import ReadOptions
from whyso.training.recipe import Recipe

HEADER = ["region", "age", "income", "y"]
ROWS = [
    [["Nörth", "South, far", "East"][n % 3], None if n == 4 else n * 7 % 30 - 3, 700.25 * n, "ab"[n % 5 > 1]]
    for n in range(1, 16)
]
FRAME = pd.DataFrame(ROWS, columns=HEADER)


def text(rows=ROWS, header=HEADER, number=str, **dialect):
    file = io.StringIO()
    cells = ([number(cell) if isinstance(cell, int | float) else cell for cell in row] for row in rows)
    csv.writer(file, **{"lineterminator": "\n"} | dialect).writerows([header, *cells])
    return file.getvalue()


def grouped(thousands, mark):
    return lambda number: f"{number:,}".translate({ord(","): thousands, ord("."): mark})


def workbook(*sheets):
    book, file = openpyxl.Workbook(write_only=True), io.BytesIO()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    book.save(file)
    return file.getvalue()


def archive(files):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as zipped:
        for name, content in files.items():
            zipped.writestr(name, content)
    return file.getvalue()


ARFF = """@relation r
@attribute region {Nörth, 'South, far', East, West}
@attribute age real
@attribute income integer
@attribute y {b, a}
@data
""" + "".join(f"'{region}',{'?' if age is None else age},{income},{y}\n" for region, age, income, y in ROWS)

FORMS = {
    "windows.csv": text(lineterminator="\r\n").encode("utf-8-sig"),
    "old-mac.csv": text(lineterminator="\r"),
    "unicode-text.txt": text(delimiter="\t").encode("utf-16"),
    "legacy.csv": text().encode("cp1252"),
    "decomposed.csv": unicodedata.normalize("NFD", text()),
    "tabs.TSV": text(delimiter="\t"),
    "pipes.csv": text(delimiter="|"),
    "all-quoted.csv": text(quoting=csv.QUOTE_ALL),
    "declared.csv": "sep=;\n" + text(delimiter=";"),
    "decimal-commas.csv": text(delimiter=";", number=grouped("", ",")),
    "thousands-points.csv": text(delimiter=";", number=grouped(".", ",")),
    "thousands-commas.csv": text(number=grouped(",", ".")),
    "thousands-spaces.csv": text(number=grouped("\u00a0", ",")),
    "typographic-minus.csv": text(number=lambda number: str(number).replace("-", "\u2212")),
    "titled.csv": "Loans, March\nExported: today\n\n" + text(delimiter=";", number=grouped("", ",")),
    "empty-rows.csv": text([*ROWS[:3], [], [""] * 4, ["  "], *ROWS[3:], [""] * 4]),
    "trailing-separator.csv": text().replace("\n", ",\n"),
    "padded.csv": text([[f" {row[0]} ", *row[1:]] for row in ROWS], [f"{n} " for n in HEADER], " {} ".format),
    "other-case.csv": text([["NÖRTH" if n == 2 else row[0], *row[1:]] for n, row in enumerate(ROWS)]),
    "totals.csv": text([*ROWS, ["Total", 200, 84030, ""]]),
    "two-files.csv": text(ROWS[:5]) + text(ROWS[5:]),
    "plain.xlsx": workbook([HEADER, *ROWS]),
    "titled.xlsx": workbook([[], [None, "Loans"], [], *([None, *row] for row in [HEADER, *ROWS])]),
    "later-sheet.xlsx": workbook([["Read me"]], [], [HEADER, *ROWS]),
    "some-text.xlsx": workbook([HEADER, [*ROWS[0][:2], "700,25", ROWS[0][3]], *ROWS[1:]]),
    "table.parquet": FRAME.to_parquet(),
    "narrow.parquet": FRAME.astype({"region": "category", "age": "Int8", "income": "float32"}).to_parquet(),
    "table.jsonl": FRAME.to_json(orient="records", lines=True),
    "sparse.jsonl": "\n".join(
        json.dumps({key: value for key, value in zip(HEADER, row, strict=True) if value is not None})
        for row in ROWS
    ),
    "table.arff": ARFF,
    "commented.arff": ARFF.replace("\n", " % it's, {so}\n"),
    "tabs.arff": ARFF.replace("',", "'\t").replace("@attribute ", "@ATTRIBUTE\t").replace(",a", " a"),
    "trailing-comma.arff": ARFF.replace(",a\n", ",a,\n").replace(",?,", ",,"),
    "array.json": FRAME.to_json(orient="records", indent=2).encode("utf-8-sig"),
    "table.csv.gz": gzip.compress(text().encode()),
    "table.jsonl.bz2": bz2.compress(FRAME.to_json(orient="records", lines=True).encode()),
    "table.arff.xz": lzma.compress(ARFF.encode()),
    "table.tsv.zst": pa.compress(text(delimiter="\t").encode(), "zstd", asbytes=True),
    "table.parquet.gzip": FRAME.to_parquet(compression="gzip"),
    "000000_0": FRAME.to_parquet(),
    "mac.zip": archive({"d/": "", "d/t.arff": ARFF, "__MACOSX/d/._t.arff": "x", "README": "Loans"}),
    "workbook.zip": archive({"t.xlsx": workbook([HEADER, *ROWS])}),
    "notes.csv": text() + "\n\nTotal amount funded in policy code 1: 84030\nConfidential\n",
    "note-with-commas.csv": text() + "Source: loans, deposits, cards, fees, and others\n",
    "padded-note.csv": text([*ROWS, ["Total", "", 84030, ""], [""] * 4, ["* Provisional", "", "", ""]]),
    "heading.csv": text([*ROWS[:5], [], ["Loans that do not meet the credit policy"], *ROWS[5:]]),
    "note.xlsx": workbook([HEADER, *ROWS, ["Source: the bank"]]),
    "totals-with-commas.csv": text(
        [*ROWS, ["Sum", 10.0, 84030.0, ""]], delimiter=";", number=grouped(".", ",")
    ),
    "row-names.csv": text([[f"r{n}", *row] for n, row in enumerate(ROWS)]),
    "write-table.txt": text(
        [[str(n), *row] for n, row in enumerate(ROWS)],
        number=float,
        delimiter=" ",
        quoting=csv.QUOTE_NONNUMERIC,
    ),
    "units.csv": text([["", "years", "EUR", "-"], *ROWS]),
    "units.xlsx": workbook([HEADER, ["name", "[a]", "€", "class"], *ROWS]),
    "orange.tab": text([["d", "c", "c", "a b"], ["", "", "", "class"], *ROWS], delimiter="\t"),
    "orange-types.tab": text([["discrete", "continuous", "c", "d"], *ROWS], delimiter="\t"),
    "error-cell.csv": text([["#DIV/0!" if cell is None else cell for cell in row] for row in ROWS]),
    "empty-twins.csv": text([[*row, "", ""] for row in ROWS], [*HEADER, "note", "note"]),
}


@pytest.mark.parametrize("cells_per_chunk", [10_000, 40])
@pytest.mark.parametrize("name", FORMS)
def test_every_form_reads_as_the_clean_one(read, tmp_path, monkeypatch, name, cells_per_chunk):
    clean = read(text()).data
    assert clean.rows[:, 2].tolist() == FRAME["income"].tolist()
    monkeypatch.setattr(table, "_CELLS_IN_A_CHUNK", cells_per_chunk)
    assert read(FORMS[name], name).data.sha256() == clean.sha256()

    model = Recipe.of("rote").fit(clean)
    batches = read_batches(model, str(tmp_path / name), ReadOptions(), "error")
    scored = pd.concat([pd.DataFrame(batch.rows) for batch in batches], ignore_index=True)
    pd.testing.assert_frame_equal(scored, pd.DataFrame(clean.rows), check_exact=True)


@pytest.mark.parametrize("word", ["é", "👩\u200d🔬 ✅", "9 ℃, 34 µm", "€", "ª±²"])
def test_utf8_is_never_taken_for_another_encoding(read, notes, word):
    assert read(f'x,y\n"{word}",a\n"{word}",b\n').data.schema.features[0].values == (word,)
    assert not notes


def test_skipped_rows_are_reported(read, notes):
    read("Loans\n" + text([*ROWS[:3], [], *ROWS[3:], HEADER, ["Total", 140, 84030, ""], []]))
    reported = " ".join(notes)
    assert all(part in reported for part in ("header is line 2", "skipped: 1.", "line 19", "line 20"))


@pytest.mark.parametrize("separator", ";\t|")
def test_a_long_first_cell_does_not_hide_the_separator(read, separator):
    prose = "Paid late, twice, then asked for more time. " * 30
    rows = [["note", "x", "y"], *([f"{prose}{n}", n, "ab"[n % 2]] for n in range(40))]
    content = "".join(separator.join(map(str, row)) + "\n" for row in rows)
    assert read(content).data.rows[:, -1].tolist() == list(range(40))


def test_flags_override_the_reader(read):
    content = "y:b\ny:y\nx:y\n1.500:a\n2:b\n"
    assert read(content, separator=":", header_line=3, decimal=",").data.rows.tolist() == [[1500], [2]]
    book = workbook([["x", "y"], [1, "a"], [2, "b"]], [["x", "y"], [3, "a"], [4, "b"]])
    assert read(book, "book", format="excel", sheet="sheet1").data.rows.tolist() == [[3], [4]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(text().encode())[:-9], "cannot be unpacked"),
        (archive({"a.csv": text(), "b.csv": text()}), "one table, but has 'a.csv', 'b.csv'"),
        ('[{"x": 1, "y": "a"},\n {"x": NaN, "y": "b"}]', "line 2.*write null"),
        ('{"x": NaN, "y": "b"}', "Line 1.*write null"),
        ('[{"x": 1, "y": "a"}, 2]', "Record 2 is not a JSON object"),
    ],
    ids=range(5),
)
def test_a_damaged_form_is_refused_by_cause(read, content, cause):
    with pytest.raises(InvalidInput, match=cause):
        read(content, "table.json")
