"""Percentages, money and other amounts with a unit."""

from pathlib import Path

import pytest

from whyso.errors import InvalidInput


def table(cells):
    return "x,y\n" + "".join(f'"{cell}",{"ab"[n > 9]}\n' for n, cell in enumerate(cells))


def amounts(pattern):
    return [pattern.format(n) for n in range(1, 21)]


@pytest.mark.parametrize(
    ("pattern", "first"),
    [
        (" {}.10%", 0.011),
        ("{},5 %", 0.015),
        ("({}%)", -0.01),
        ("${},200", 1200),
        ("$ {},200.50", 1200.5),
        ("-£{}", -1),
        ("$-{}", -1),
        ("(${}.00)", -1),
        ("$ ({})", -1),
        ("({})", -1),
        ("{}.5-", -1.5),
        ("{}.200,50\u00a0€", 1200.5),
        ("R$ {},50", 1.5),
        ("USD {}", 1),
        ("{}.50 EUR", 1.5),
        ("{} kg", 1),
        ("-{}°C", -1),
    ],
)
def test_an_amount_is_its_number(read, pattern, first):
    data = read(table(amounts(pattern))).data
    assert (data.schema.features[0].kind, data.rows[0, 0]) == ("numeric", first)


def test_money_may_mix_with_bare_numbers_gaps_and_an_accountants_zero(read):
    data = read(table(["$ -", "7", "(5)", "N/A", *amounts("${}")])).data
    assert str(data.rows[:5, 0].tolist()) == "[0.0, 7.0, -5.0, nan, 1.0]"


@pytest.mark.parametrize(("pattern", "odd"), [("{}%", "7"), ("${}", "€7"), ("{}", "7%"), ("{}%", "(7%")])
def test_a_column_has_one_unit(read, pattern, odd):
    with pytest.raises(InvalidInput, match=r"line 22, '.?7%?' is not a"):
        read(table([*amounts(pattern), odd]))


@pytest.mark.parametrize("values", [["5%", "10%", "15%"], ["$10", "$20"], ["36 months", "60 months"]])
def test_a_few_amounts_stay_categories(read, values):
    assert set(read(table(values * 10)).data.schema.features[0].values) == set(values)


@pytest.mark.parametrize(
    ("trained", "taken", "refused"),
    [
        ("{} kg", ["15 KG", "15kg", "15"], ["15 lb", "$15", "15%"]),
        ("${}", ["$15", "15"], ["€15", "15l"]),
        ("{}%", ["15%", "0.15"], ["$15"]),
        ("{}", ["15", "$15"], ["15%", "15l"]),
        ("{},000.0", ["15,000"], ["95,000"]),
    ],
)
def test_scoring_takes_only_what_fits_the_training_column(whyso, trained, taken, refused):
    Path("t.csv").write_text(table(amounts(trained)), "utf-8")
    whyso("train", "t.csv", "--target", "y", "-a", "cart", "--folds", 0)
    for cell in taken:
        assert '"prediction":"b"' in whyso("predict", "t", "-", "--json", stdin=table([cell])).stdout
    for cell in refused:
        assert f"line 2, '{cell}'" in whyso("predict", "t", "-", stdin=table([cell]), fails=True).stderr
