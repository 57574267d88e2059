"""Small files of kinds that trip other tools."""

import json
import unicodedata
from pathlib import Path

import pytest

from whyso import load
from whyso.errors import InvalidInput

INPUTS = Path(__file__).parent / "inputs"


@pytest.fixture
def train(whyso):
    def run(name, *flags, target="y", fails=False):
        common = "--target", target, "-a", "oner", "--folds", 0, "--name", "m"
        return whyso("train", INPUTS / name, *common, *flags, fails=fails)

    return run


def answers(column, *values):
    results = load("models/m/1.whyso").predict([{column: value} for value in values])
    return [result["prediction"] for result in results]


def test_na_in_text_is_a_category_until_the_user_says_otherwise(train, read):
    assert "--missing NA" in train("na-is-a-value.csv").stderr
    assert answers("region", "NA", "None", "EU") == ["a", "b", "c"]
    (region,) = read(INPUTS / "na-is-a-value.csv", missing=("NA",)).data.schema.features
    assert region.values == ("EU", "None")


@pytest.mark.parametrize("word", ["NA", "N/A", "NaN", "null", "?"])
def test_na_among_numbers_is_missing(read, word):
    (mass,) = read((INPUTS / "na-in-numbers.csv").read_text().replace("NA", word)).data.schema.features
    assert (mass.kind, mass.profile.missing) == ("numeric", 6)


def test_leading_zeros_make_categories(train):
    assert "--numeric" in train("leading-zeros.csv").stderr
    assert answers("branch", "007", "07", "7") == ["a", "b", "c"]


def test_booleans_merge_across_case(train, read):
    assert "--keep-case" in train("boolean-with-blank.csv").stderr
    assert answers("owner", True, False) == ["a", "b"]
    (owner,) = read(INPUTS / "boolean-with-blank.csv", roles={"keep_case": True}).data.schema.features
    assert (owner.values, owner.profile.missing) == (("FALSE", "TRUE", "true"), 6)


def test_number_labels_stay_text(train):
    train("number-labels.csv")
    assert answers("colour", "red", "green", "blue") == ["0", "1", "2"]


def test_similar_headers_stay_distinct(train):
    train("alike-headers.csv")
    assert "pay %" in load("models/m/1.whyso").predict([{"pay %": 1}])[0]["reason"]


def test_a_tiny_gap_has_its_threshold(train):
    rule = json.loads(train("tiny-gap.csv", "--json").stdout)["rules"][0]
    assert 0.000001 < rule["conditions"][0]["value"] < 0.000003


def test_with_nothing_to_learn_the_commonest_class_answers(train):
    train("nothing-to-learn.csv")
    assert answers("site", "x") == ["z"]


def test_one_bad_number_is_named_with_the_remedies(train):
    message = train("one-bad-number.csv", fails=True).stderr
    assert all(part in message for part in ("'age'", "line 13", "'3l'", "--missing", "--nominal"))
    assert "numeric" in train("one-bad-number.csv", "--missing", "3l").stderr
    assert "nominal, 40 values" in train("one-bad-number.csv", "--nominal", "age").stderr


def test_a_legacy_encoding_is_reported_and_can_be_overridden(train):
    guessed = train("turkish-excel.csv", "--json", target="oyun")
    assert "as cp1254; if letters look wrong, give --encoding" in guessed.stderr
    model = json.loads(guessed.stdout)
    assert model["classes"] == ["Evet", "Hay\u0131r"]
    assert answers("S\u0131cakl\u0131k", 21.25, 29.5) == model["classes"]
    overridden = train("turkish-excel.csv", "--encoding", "cp1252", "--json", target="Oyun")
    assert json.loads(overridden.stdout)["classes"] == ["Evet", "Hay\u00fdr"]


def test_a_title_and_empty_rows_change_nothing(read):
    lines = (INPUTS / "title-above-header.csv").read_text().splitlines()[1:]
    clean = "\n".join(line for line in lines if line.strip(","))
    assert read(INPUTS / "title-above-header.csv").data.sha256() == read(clean).data.sha256()


def test_padding_in_arff_is_dropped(read):
    (kind,) = read(INPUTS / "padded.arff").data.schema.features
    assert (kind.name, kind.values) == ("the kind", ("x, y", "z"))


def test_a_positive_class_is_found_as_a_number(train):
    trained = train("float-labels.csv", "--positive", "1", "--json", target="bad")
    assert json.loads(trained.stdout)["positive"] == "1.0"


@pytest.mark.parametrize("form", ["NFC", "NFD"])
@pytest.mark.parametrize("count", [1, 30])
def test_names_and_categories_match_however_accents_are_encoded(train, form, count):
    Path("t.csv").write_bytes(
        (INPUTS / "decomposed.csv").read_bytes().replace(b"city", "cite\u0301".encode())
    )
    train(Path("t.csv").absolute(), target="class")
    name, city = (unicodedata.normalize(form, text) for text in ("cité", "Zürich"))
    assert answers(name, *[city, "Bern"] * count) == ["a", "b"] * count
    with pytest.raises(InvalidInput, match="is not a column"):
        load("models/m/1.whyso").predict([{"cit\u00e9": city, "cite\u0301": "Bern"}])


def predictions(whyso, name, *flags, model="m"):
    printed = whyso("predict", model, INPUTS / name, "--json", *flags).stdout
    return [json.loads(line)["prediction"] for line in printed.splitlines()]


@pytest.mark.parametrize(
    ("name", "notice"),
    [
        ("comment.arff", ""),
        ("weights.arff", "weights of their own"),
        ("trailing-comma.arff", ""),
        ("array.json", ""),
        ("footnote.csv", "line 43, a note below the table"),
        ("merged.xlsx", ""),
        ("database-nulls.csv", "numeric"),
        ("type-rows.tab", "line 3, which describes the columns"),
        ("total-is-a-value.csv", ""),
        ("percent.csv", "'7.25%' is read as 0.0725"),
    ],
)
def test_all_40_records_are_learned_from_and_answered(train, whyso, name, notice):
    told = train(name, target="decision").stderr
    assert "Using 40 rows." in told
    assert notice in told
    assert len(load("models/m/1.whyso").classes) == 2
    assert len(predictions(whyso, name)) == 40


def test_stray_quotes_are_refused_by_both_lines(train):
    assert "line 7 and another on line 22" in train("stray-quotes.csv", target="decision", fails=True).stderr


def test_a_last_record_may_say_total(train, whyso):
    train("total-is-a-value.csv", target="decision")
    assert predictions(whyso, "total-is-a-value-new.csv") == ["pay", "pay", "review"]


def test_percentages_are_the_same_in_text_and_in_a_workbook(train, whyso, read):
    names = "percent.csv", "percent.xlsx"
    assert len({read(INPUTS / name, roles={"target": "decision"}).data.sha256() for name in names}) == 1
    labels = [line.split(",")[-1] for line in (INPUTS / "percent.csv").read_text().split()[1:]]
    for version, (trained, scored) in enumerate([names, names[::-1]], start=1):
        train(trained, target="decision")
        assert predictions(whyso, scored, model=f"m@{version}") == labels


def test_a_file_without_a_header_needs_the_flag(train, whyso):
    for target in "no", "ok", "3", "1.1":
        assert "looks like data" in train("no-header.data", target=target, fails=True).stderr
    assert "Using 40 rows" in train("no-header.data", "--no-header", target="3").stderr
    assert load("models/m/1.whyso").fitted.schema.known_columns == {"1", "2", "3"}
    assert len(predictions(whyso, "no-header.data", "--no-header")) == 40
    assert "--no-header" in whyso("predict", "m", INPUTS / "no-header.data", fails=True).stderr


def test_a_merged_cell_holds_for_all_its_rows(read):
    region = read(INPUTS / "merged.xlsx", roles={"target": "decision"}).data.schema.features[1]
    assert (region.values, region.profile.counts) == (("north", "south"), (15, 25))


def test_a_code_is_what_the_workbook_shows(train, whyso):
    train("padded-codes.csv", target="decision")
    assert predictions(whyso, "padded-codes.xlsx", "--unseen", "error") == ["ok", "no"]
