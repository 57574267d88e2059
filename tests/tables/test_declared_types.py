"""Formats that say what their columns are: ARFF, Parquet with pandas' metadata, and Orange's."""

import pandas as pd
import pytest

from whyso.errors import InvalidInput

ARFF = (
    "@relation r\n@attribute x real\n@attribute 'it\\'s' {5%,'a\\tb', \"c d\"}\n@attribute y {a,b}\n@data\n"
)


def test_arff_rows_may_be_sparse_and_have_weights(read):
    examples = read(ARFF + "{2 b}, {3}\n{0 2, 1 'a\\tb'}\n1 \"c d\" a {2}% done\n4,?,b,{0}\n", "t.arff")
    data = examples.data
    assert (data.schema.features[1].name, data.schema.features[1].values) == ("it's", ("5%", "a\tb", "c d"))
    assert data.rows.tolist() == [[0, 0], [2, 1], [1, 2]]
    assert (data.weights.tolist(), data.schema.target.counts, examples.zero_weight) == ([3, 1, 2], (3, 3), 1)


@pytest.mark.parametrize(
    "row", ["1,?", "1,?,a,a", "x,?,a", "1,'c d,a", "{9 a}", "{0}", "1,?,a,{x}", "1,?,a,{-1}"]
)
def test_a_bad_arff_row_is_refused_by_line(read, row):
    with pytest.raises(InvalidInput, match=r"[Ll]ine 7"):
        read(f"{ARFF}1,?,b\n{row}\n", "t.arff")


def test_parquet_keeps_the_categories_and_periods_of_pandas(read):
    frame = pd.DataFrame(
        {
            "branch": pd.Categorical([10, 20, None]),
            "month": pd.PeriodIndex(["2024-01", "2024-02", None], freq="M"),
            "quarter": pd.period_range("2024Q1", periods=3, freq="Q"),
            "count": [10, 20, 30],
            "y": ["a", "b", "b"],
        }
    )
    features = read(frame.to_parquet(), "t.parquet").data.schema.features
    expected = [("10", "20"), ("2024-01", "2024-02"), ("2024Q1", "2024Q2", "2024Q3"), ()]
    assert [feature.values for feature in features] == expected


def test_oranges_discrete_columns_are_categorical(read):
    features = read("x\tz\ty\nd\tc\td\n\t\tclass\n1\t1\ta\n2\t2\tb\n", "t.tab").data.schema.features
    assert [feature.kind for feature in features] == ["nominal", "numeric"]


def test_ignored_columns_may_share_a_name(read):
    data = read("n,x,n,y\n1,1,u,a\n2,2,v,b\n", roles={"ignore": ("n",)}).data
    assert ([feature.name for feature in data.schema.features], data.schema.other_columns) == (["x"], ("n",))
