"""Which rows are records: none is lost to a quote, or to a guess at a header, a note or totals."""

import io

import openpyxl
import pytest

from whyso.errors import InvalidInput
from whyso.tables import table
from whyso.tables.read_options import ReadOptions
from whyso.tables.readers.formats import open_table

NUMBERS = "".join(f"{n},{'ab'[n % 2]}\n" for n in range(10, 20))


@pytest.fixture
def rows(tmp_path, notes, monkeypatch):
    monkeypatch.setattr(table, "_CELLS_IN_A_CHUNK", 40)

    def run(content, wanted=("y",), name="t.csv", **reading):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        with open_table(str(tmp_path / name), wanted, ReadOptions(notify=notes.append, **reading)) as opened:
            chunks = [[cells.text.to_pylist() for cells in c.columns.values()] for c in opened.chunks]
        return [",".join(row) for columns in chunks for row in zip(*columns, strict=True)]

    return run


@pytest.mark.parametrize(
    ("content", "last"),
    [
        ('x,note,y\n1,"as is,a\n2,12",b\n', 3),
        ('note,x,y\n"as is,1,a\nok,,b\n\n12",3,b\n', 5),
        ('x;y;note\r\n1,5;a;"as is\r\n2;b;ok\r\n3;b;12"\r\n', 4),
        ('x, note, y\n1, "as is, a\n2, ok, b\n3, ok, b\n4, 12", b\n', 5),
        ('x,note,y\nu,"as is,a\nv,ok,b\nw,12",b\n', 4),
        ('note,x,y\n"as it is,1,a\nok,2,b\nok,3,12"\n', 4),
        ('x,note,y\n1,"as is,a\n2,ok,b\n3",ok,b\n', 4),
        ('y\n"a\nb\nc"\n', 4),
    ],
)
def test_two_stray_quotes_are_refused(rows, content, last):
    with pytest.raises(InvalidInput, match=f"line 2 and another on line {last} "):
        rows(content)


@pytest.mark.parametrize(
    "cell", ["two\nlines", "12 Main St, Apt 4\nSpringfield, IL", "a,b\nc,d", "Paid.\n\nThen, late,\nagain\n"]
)
def test_a_real_cell_of_several_lines_is_read(rows, cell):
    assert rows(f'x,note,y\n1,"{cell}",a\n2,ok,b\n') == [f"1,{cell},a", "2,ok,b"]


def test_a_title_and_a_note_may_have_several_lines(rows):
    assert rows(f'"Loans\nof March"\nx,y\n{NUMBERS}\n"Source: a bank,\nand others"\n') == NUMBERS.split()


def test_a_cell_that_could_be_two_records_is_reported(rows, notes):
    assert len(rows('name,note,y\nAnn,"as is, or so\nBob, 12",b\n')) == 1
    assert "Lines 2 to 3 are read as one record" in notes[0]


@pytest.mark.parametrize(
    ("records", "totals"),
    [
        (["Partial,300,1", "Partial,450,1", "Total,8000,2"], False),
        (["Partial,300,1", "Total,300,1"], False),
        (["Partial,0,0", "Partial,0,0", "Total,0,0"], False),
        (["Partial,300,1", "Partial,450,1", "Total,,"], False),
        (["Total,1,1", *["Partial,1,1"] * 8, "Total,9,9"], False),
        (["a,300,1", "b,450,1", "Total,750,2"], True),
        ([*["a,$1.25,4"] * 8, "Grand total:,$10.00,4"], True),
        (["a,1,1", "b,2,1", "Total,=SUM(B2:B3),"], True),
    ],
)
def test_a_row_is_totals_only_on_evidence(rows, notes, records, totals):
    assert rows("\n".join(["y,x,z", *records])) == records[: len(records) - totals]
    assert len(notes) == totals


@pytest.mark.parametrize(
    "records",
    [
        ["Ann,1", "Bob,2", "Mary Lee,"],
        ["Ann,1", "Bob,2", "", "Ann,"],
        ["Ann,1", "Bob,2", "", "Eve,", "Joe,3"],
        ["Re: the bill,1", "Thanks,2", "Re: the loan,"],
        ["Ann,1", "Bob,2", "", "7,"],
    ],
)
def test_a_sparse_record_is_not_a_note(rows, records):
    assert rows("\n".join(["y,x", *records])) == list(filter(None, records))


@pytest.mark.parametrize("end", ["20", "New York", "\n20", "Source: a bank\n20,a"])
def test_a_record_that_is_cut_short_is_not_a_note(rows, end):
    with pytest.raises(InvalidInput, match=r"header has 2 columns, but line 1[23]"):
        rows(f"x,y\n{NUMBERS}{end}\n")


def test_an_empty_cell_is_a_record_in_a_table_of_one_column(rows):
    assert rows('y\n1\n""\nOther: see below\n""\n\nSource: a bank\n') == ["1", "", "Other: see below", ""]


@pytest.mark.parametrize("first", ["3l,a", "unknown,a", "NA,c", "5 kg,", "unknown,", "-,c"])
def test_an_odd_first_record_is_not_a_row_of_units(rows, first):
    assert rows(f"x,y\n{first}\n{NUMBERS}")[0] == first


def test_a_record_of_letters_is_not_a_row_of_types(rows):
    assert len(rows("x,y\nc,d\nm,w\nk,n\nk,p\nb,p\n")) == 5


@pytest.mark.parametrize(
    ("content", "target"),
    [
        ("5.1,3.5,setosa\n4.9,3.0,setosa\n7.0,3.2,versicolor\n", "setosa"),
        ("6,148,0.627,1\n1,85,0.351,0\n8,183,0.672,1\n", "1"),
        ("p,x,s\ne,x,s\np,b,y\n", "p"),
        ("C1,?,34,no\nC2,5,41,yes\nC3,6,52,no\n", "no"),
        ("1,1,a\n1,2,a\n2,1,b\n", "a"),
    ],
)
def test_a_first_line_of_data_is_not_a_header(rows, content, target):
    with pytest.raises(InvalidInput, match=r"Line 1 looks like data.*--no-header.*--header-line 1 "):
        rows(content, [target])
    assert rows(content, [target], no_header=True) == content.split()
    assert rows(content, [target], header_line=1) == content.split()[1:]


@pytest.mark.parametrize(
    ("header", "wanted"),
    [("2019,2020,y", ["y"]), ("0,1,2", ["2"]), ("x,2020,a", ["a"]), ("2019,2020,a", ["2019", "2020"])],
)
def test_numbers_may_be_names(rows, header, wanted):
    assert len(rows(f"{header}\n5,6,a\n7,8,b\n", wanted)) == 2


@pytest.mark.parametrize("header", ["0,1,2,3", "1,2,3,4"])
def test_a_header_may_count_the_columns(rows, header):
    assert len(rows(f"{header}\n5,u,6,a\n7,v,8,b\n", ["3"])) == 2


def test_one_cell_too_many_is_not_a_row_name(rows):
    for content in "x,y\n25,5,a\n", "x,y\n1,5,a\n1,6,b\n2,5,a\n":
        with pytest.raises(InvalidInput, match="header has 2 columns"):
            rows(content)


def test_a_workbook_is_read_as_it_is_shown(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    content = [
        ["Loans"],
        ["March"],
        ["zip", "x", "y"],
        [7, "u", "a"],
        [None, None, "b"],
        [21340001, "v", "a"],
    ]
    for row in [[], *content, [], ["Source: a bank"]]:
        book.active.append([None, *row])
    for cells in "B2:D2", "B3:D3", "B5:B6", "C5:C6", "B9:D10":
        book.active.merge_cells(cells)
    book.active["B5"].number_format, book.active["B7"].number_format = "000", r"00000\-0000"
    book.save(file)
    assert rows(file.getvalue(), name="t.xlsx") == ["007,u,a", "007,u,b", "02134-0001,v,a"]
