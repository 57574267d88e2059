"""Dates in tables, in the spellings that people save."""

import pytest

from whyso.errors import InvalidInput
from whyso.schema.sentinels import Sentinels
from whyso.tables.columns.dates import Dates
from whyso.tables.read_options import ReadOptions
from whyso.tables.table import Chunk


def parsed(*texts, dates=None, sentinels=(), **reading):
    chunk = Chunk.of_rows(["on"], [[text] for text in texts], range(2, len(texts) + 2), "line")
    moments = (dates or Dates(ReadOptions(**reading))).parse(chunk, "on", Sentinels(sentinels))
    return [str(moment).removesuffix("T00:00:00") for moment in moments]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-31",
        "20240331",
        "2024/3/31",
        "2024.03.31",
        "31.03.2024",
        "31. 3. 2024",
        "3/31/2024",
        "31-03-24",
        " 31-MAR-24 ",
        "31Mar2024",
        "31 March 2024",
        "31st March, 2024",
        "Mar 31, 2024",
        "Sunday, March 31, 2024",
        "3/31/2024 12:00 AM",
    ],
)
def test_spellings_of_a_day(text):
    assert parsed(text) == ["2024-03-31"]


@pytest.mark.parametrize(
    "text",
    [
        "2024-03-31 14:30",
        "2024-03-31 14:30:00.250Z",
        "2024-03-31 16:30:00+0200",
        "2024-03-31 14:30:00 UTC",
        "3/31/2024 2:30 PM",
        "31.03.2024, 14:30:00",
        "2024/03/31 09:30:00 -05:00",
        "Sun, 31 Mar 2024 14:30:00 GMT",
    ],
)
def test_spellings_of_a_time(text):
    assert parsed(text) == ["2024-03-31T14:30:00"]


def test_one_value_settles_the_order_for_later_chunks_too():
    dates = Dates(ReadOptions())
    assert parsed("03/04/2024", "03/13/2024", dates=dates) == ["2024-03-04", "2024-03-13"]
    assert parsed("01/02/2024", dates=dates) == ["2024-01-02"]
    assert parsed("03/04/2024", "13/03/2024") == ["2024-04-03", "2024-03-13"]


@pytest.mark.parametrize(
    ("texts", "cause"),
    [
        (
            ["05/05/2024", "03/04/2024"],
            "'on', line 3, '03/04/2024' has an ambiguous day and month; add --dates",
        ),
        (["13/03/2024", "03/13/2024"], "line 3, '03/13/2024' is not a day-first date"),
        *(
            ([text], "is not a date")
            for text in ("2024-02-30", "45382", "31 Marzo 2024", "soon", "1/1/2024 25:00")
        ),
    ],
)
def test_a_doubtful_date_is_refused_by_name(texts, cause):
    with pytest.raises(InvalidInput, match=cause):
        parsed(*texts)


def test_gaps_and_sentinels_are_missing():
    texts = "", "NA", "NaT", "-", "never", "1/1/1900", "0"
    assert set(parsed(*texts, missing=("-",), sentinels=("never", "1900-01-01", 0))) == {"NaT"}


def test_a_short_year_is_taken_with_a_notice():
    notices = []
    assert parsed("1-Jan-49", "1-Jan-50", notify=notices.append) == ["2049-01-01", "1950-01-01"]
    assert len(notices) == 1
