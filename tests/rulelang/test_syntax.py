import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.exportable import answers, edge_records, model_named
from tests.support.tables import dataset, textbook
from whyso.errors import InvalidInput
from whyso.rulelang.compiler import compile_rules
from whyso.rulelang.printer import rules_text
from whyso.text import quoted


def answer(text, **record):
    return answers(compile_rules(text), [record])[0]


@pytest.mark.parametrize(
    ("condition", "holds_on", "fails_on"),
    [
        ("x = a", ["a", " A "], ["b", None]),
        ("x != a", ["b"], ["a", None]),
        ("x = 3", [3, "3"], [4, None]),
        ("x < 3", [2.9], [3, None]),
        ("x <= 3", [3], [3.1, None]),
        ("x > -1e2", [-99], [-100, None]),
        ("x >= .5", [0.5], [0.4, None]),
        ("30 < x <= 45", [31, 45], [30, 46, None]),
        ("45 > x >= 30", [30, 44], [29, 45, None]),
        ('x in {a, "b c"}', ["a", "b c"], ["b", None]),
        ("x NOT IN {a, b}", ["c"], ["b", None]),
        ("x is missing", [None], ["a"]),
        ("x is not missing", ["a"], [None]),
    ],
)
def test_every_operator(condition, holds_on, fails_on):
    rules = compile_rules(f"IF {condition} THEN yes ELSE no")
    results = answers(rules, [{"x": value} for value in holds_on + fails_on])
    assert [result["prediction"] for result in results] == ["yes"] * len(holds_on) + ["no"] * len(fails_on)


@pytest.mark.parametrize(
    ("text", "line", "column", "complaint"),
    [
        ("", 1, 1, "must end with a default"),
        ("IF a = b THEN c\n# only a comment\n", 1, 16, "must end with a default"),
        ("IF a = b\r\nELSE c", 2, 1, "expected AND or THEN"),
        ("IF a == b THEN c ELSE d", 1, 7, "expected a value"),
        ("IF a = b OR a = c THEN c ELSE d", 1, 10, "write two rules"),
        ("IF a = New York THEN c ELSE d", 1, 12, "needs double quotes"),
        ("IF a = missing THEN c ELSE d", 1, 8, "a keyword needs double quotes"),
        ('\n\n  IF a = "b THEN c ELSE d', 3, 10, "never closed"),
        ("IF a = 'b' THEN c ELSE d", 1, 8, "straight double quotes"),
        ("IF a = \u201cb\u201d THEN c ELSE d", 1, 8, "straight double quotes"),
        (r'IF a = "C:\data" THEN c ELSE d', 1, 8, "bad escape"),
        ("IF a\u200b = b THEN c ELSE d", 1, 4, "invisible"),
        ("IF a in (b, c) THEN c ELSE d", 1, 9, "round brackets"),
        ("IF a in {} THEN c ELSE d", 1, 10, "expected a value"),
        ("IF a < old THEN c ELSE d", 1, 8, "not a finite number"),
        ("IF a < 1e999 THEN c ELSE d", 1, 8, "not a finite number"),
        ("IF 1 < a > 2 THEN c ELSE d", 1, 10, "the same way"),
        ("R1: IF a = b THEN c\nR1: IF a = c THEN c\nELSE d", 2, 1, "already used on line 1"),
        ("default: IF a = b THEN c ELSE d", 1, 1, "belongs to the ELSE rule"),
        ("ELSE d\nIF a = b THEN c", 2, 1, "nothing after the ELSE rule"),
        ("IF a = b THEN c VOTES {c: 1} ELSE d", 1, 17, "needs the line VOTE"),
        ("VOTE IF a = b THEN c VOTES {c: -1} ELSE d", 1, 32, "a number from 0"),
        ("VOTE IF a = b THEN c VOTES {c: 0} ELSE d", 1, 20, "all zero"),
        ("VOTE IF a = b THEN c VOTES {c: 1, c: 2} ELSE d", 1, 35, "listed twice"),
        ("VOTE THRESHOLD {c: 2} IF a = b THEN c ELSE d", 1, 17, "between 0 and 1"),
    ],
)
def test_an_error_gives_its_line_and_column(text, line, column, complaint):
    with pytest.raises(InvalidInput, match=f"^Line {line}, column {column}: .*{complaint}"):
        compile_rules(text)


@pytest.mark.parametrize(
    ("rule", "column", "complaint"),
    [
        ("IF incom > 1 THEN No", 4, "did you mean 'income'"),
        ("IF marital_status = Singel THEN No", 21, "did you mean 'Single'"),
        ("IF refund > 1 THEN No", 4, "needs numbers"),
        ("IF income = high THEN No", 13, "holds numbers in the data"),
        ("IF cheat = No THEN No", 4, "is the target"),
        ("IF income > 1 THEN Maybe", 20, "no class 'Maybe'"),
    ],
)
def test_rules_are_checked_against_the_data(rule, column, complaint):
    with pytest.raises(InvalidInput, match=f"^Line 1, column {column}: .*{complaint}"):
        compile_rules(f"{rule}\nELSE No", dataset(textbook("tax")).schema)


@given(
    st.text() | st.sampled_from(["if", "Missing", "a b", "#1", "<=50K", "(x", "'", "\\", "\x7f", "1e3", "OR"])
)
def test_any_text_can_be_a_name_a_value_an_id_and_a_class(text):
    word = quoted(text)
    rule = f"{word}: IF {word} = {word} THEN {word}"
    (result,) = answers(compile_rules(f"{rule}\nELSE {quoted(text + '!')}"), [{text: text}])
    assert (result["prediction"], result["reason"]) == (text, rule)


@given(
    st.lists(
        st.sampled_from(
            [
                "IF",
                "THEN",
                "ELSE",
                "AND",
                "VOTE",
                "VOTES",
                "a",
                "b",
                "1",
                ":",
                "=",
                "<",
                "{",
                "}",
                ",",
                "in",
                "not",
                "is",
                "missing",
                '"',
            ]
        )
    )
)
def test_any_jumble_compiles_or_is_refused_with_its_place(words):
    try:
        outcome = compile_rules(" ".join(words)).rules[-1].id
    except InvalidInput as error:
        outcome = str(error)
    assert outcome.startswith(("default", "Line 1, column "))


def test_rules_without_ids_take_free_numbers():
    rules = compile_rules("IF a = 1 THEN x  R1: if a = 2 then y  IF a = 3 THEN z  else x").rules
    assert [rule.id for rule in rules] == ["R2", "R1", "R3", "default"]


@pytest.mark.parametrize(
    ("written", "shown", "value"),
    [
        ("x > 30 AND x <= 45", "30 < x <= 45", 40),
        ("x <= 50 AND x > 10 AND x <= 45 AND x > 30", "30 < x <= 45", 40),
        ("x >= 3 AND x > 3", "x > 3", 4),
        ("x in {a, b} AND x != b", "x = a", "a"),
        ("x != a AND x != b", "x not in {a, b}", "c"),
    ],
)
def test_conditions_on_one_feature_merge_when_shown(written, shown, value):
    assert answer(f"IF {written} THEN yes ELSE no", x=value)["reason"] == f"R1: IF {shown} THEN yes"


def test_the_largest_total_of_votes_wins():
    rules = "VOTE  IF x > 1 THEN a  IF x > 2 THEN a  IF x > 0 THEN b VOTES {b: 1.5}  ELSE c"
    assert [answer(rules, x=x)["prediction"] for x in (0, 2, 3)] == ["c", "b", "a"]


def test_a_null_that_alone_stops_a_rule_is_warned_of():
    result = answer("IF x > 1 AND y = a THEN yes ELSE no", x=None, y="a")
    assert (result["prediction"], result["warnings"][0]["feature"]) == ("no", "x")


@pytest.mark.parametrize(
    "case", ["ordered", "ordered with data", "voting with data", "voting with a threshold"]
)
def test_printed_rules_compile_back_to_the_same_answers(case):
    model = model_named(case)
    again, records = compile_rules(rules_text(model), model.schema), edge_records(model)
    said = [[(r["prediction"], r["reason"]) for r in answers(rules, records)] for rules in (model, again)]
    assert said[0] == said[1]
