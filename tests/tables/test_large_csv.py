"""A large CSV file is parsed in blocks by Arrow where it can be, and must read as it does row by row."""

import random

import pytest

from whyso.errors import InvalidInput
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers import delimited
from whyso.tables.readers.formats import open_table

ODD_CELLS = [
    "",
    " ",
    " a",
    "a ",
    '"a,b"',
    '"a""b"',
    '""',
    '" "',
    'a"b',
    '"a"b',
    '"a\nb"',
    "é",
    "\ufeffa",
    "\0",
    "NA",
]
ODD_LINES = [
    "",
    ",,",
    "x,,",
    "Source: a bank",
    "name,amount,kind",
    '"name",amount,kind',
    "a,1",
    "a,1,b,",
    "a,1,b\r",
]


def read_out(path, block_characters, monkeypatch):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", block_characters)
    notices, rows = [], []
    try:
        with open_table(str(path), ["amount"], ReadOptions(notify=notices.append)) as table:
            for chunk in table.chunks:
                columns = (cells.text.to_pylist() for cells in chunk.columns.values())
                rows += zip(chunk.lines.tolist(), *columns, strict=True)
    except InvalidInput as refusal:
        return str(refusal)
    return rows, notices


def odd_table(rng):
    rows = [[f"n{row}", str(row), rng.choice("abc")] for row in range(1, 80)]
    for _ in range(rng.randrange(3)):
        rng.choice(rows)[rng.randrange(3)] = rng.choice(ODD_CELLS)
    lines = list(map(",".join, rows))
    if rng.random() < 0.4:
        lines.insert(rng.randrange(len(lines)), rng.choice(ODD_LINES))
    head = rng.choice(["name,amount,kind", "Loans\n\nname,amount,kind", '"the\nname",amount,kind'])
    foot = rng.choice([[], [""], ["Total,3160,"], ["Total,3160,", *[""] * 200], ["", "Source: a bank"]])
    return rng.choice(["\n", "\r\n"]).join([head, *lines, *foot])


def test_blocks_read_as_rows_do(tmp_path, monkeypatch):
    monkeypatch.setattr(delimited, "_MAX_CHUNK_ROWS", 7)
    rng, path = random.Random(0), tmp_path / "table.csv"
    for _ in range(300):
        path.write_bytes(odd_table(rng).encode())
        in_blocks = read_out(path, rng.randrange(1, 150), monkeypatch)
        assert in_blocks == read_out(path, 2**22, monkeypatch), path.read_bytes()


@pytest.mark.parametrize("line", ["a,1,b\n", '"a, ""the""",1,""\r\n', ",1,b\n"])
def test_ordinary_lines_go_in_blocks(tmp_path, monkeypatch, line):
    monkeypatch.setattr(delimited, "_BLOCK_CHARACTERS", 20 * len(line))
    (tmp_path / "table.csv").write_bytes(f"name,amount,kind\n{line * 100}".encode())
    with open_table(str(tmp_path / "table.csv"), ["amount"], ReadOptions()) as table:
        sizes = list(map(len, table.chunks))
    assert (sum(sizes), len(sizes)) == (100, 5)


def test_a_block_of_short_lines_makes_several_chunks(tmp_path):
    (tmp_path / "table.csv").write_text("amount,kind\n" + "1,a\n" * (2**20 + 10))
    with open_table(str(tmp_path / "table.csv"), ["amount"], ReadOptions()) as table:
        sizes = list(map(len, table.chunks))
    assert (sum(sizes), max(sizes)) == (2**20 + 10, 2**16)
