"""How the format grows: new things say format 2, old files keep loading, and nothing unknown is ignored."""

import dataclasses
import json
from pathlib import Path

import pytest

from tests.contract.cases import fitted
from tests.support.mutation import altered
from tests.support.toy_holder import Ratio, income_per_year
from whyso.errors import InvalidModel
from whyso.models import rules, tree
from whyso.models.conditions import Condition
from whyso.models.kind import SinceFormat2
from whyso.models.registry import KINDS, kind_named
from whyso.models.rules.rule import Rule
from whyso.schema import Feature, Profile, Schema, Target
from whyso.store.card import Card
from whyso.store.format import manifest as stored
from whyso.store.format.container import unpack
from whyso.store.format.model_file import from_bytes, to_bytes

pytestmark = pytest.mark.usefixtures("toy_kinds")

FROZEN = Path(__file__).parents[2] / "frozen" / "format-1" / "models"


def frozen(name):
    return (FROZEN / name / "1.whyso").read_bytes()


def format_of(model):
    return unpack(to_bytes(model, Card("test")))[2]


def assert_refused(content, words):
    with pytest.raises(InvalidModel, match=words):
        from_bytes(content)


@pytest.mark.parametrize("name", sorted(folder.name for folder in FROZEN.iterdir()))
def test_a_model_with_nothing_new_is_written_as_release_0_1_wrote_it(name):
    (old, old_arrays, _), (new, new_arrays, file_format) = map(
        unpack, (frozen(name), to_bytes(*from_bytes(frozen(name))))
    )
    # The checks' last digits depend on the machine.
    assert new.partition(b',"checks":')[0] == old.partition(b',"checks":')[0]
    assert (json.loads(new).keys(), new_arrays.keys(), file_format) == (
        json.loads(old).keys(),
        old_arrays.keys(),
        1,
    )


def test_every_field_of_a_model_is_stored():
    kinds = map(kind_named, KINDS)
    parts = [Schema, Feature, Profile, Target]
    pairs = [
        *((kind.model, kind.storage) for kind in kinds),
        *((part, getattr(stored, f"Stored{part.__name__}")) for part in parts),
        (Rule, rules.StoredRule),
        (Condition, rules.StoredCondition),
    ]
    for own, storage in pairs:
        assert {field.name for field in dataclasses.fields(own)} - {"schema"} == set(
            storage.__struct_fields__
        )


@pytest.mark.parametrize(
    "path",
    ["", "schema", "schema.target", "schema.features.0", "schema.features.0.profile", "card",
     "checks.0", "model", "model.rules.0", "model.rules.0.conditions.0"],
)  # fmt: skip
def test_an_unknown_key_is_refused_at_every_level(path):
    def add_key(node, _):
        for step in filter(None, path.split(".")):
            node = node[int(step) if step.isdigit() else step]
        node["colour"] = "red"

    assert_refused(altered(frozen("rules"), add_key), "unknown field `colour`.*upgrade whyso")


def test_an_unknown_or_absent_array_is_refused():
    assert_refused(altered(frozen("tree"), lambda _, arrays: arrays.update(gain=arrays["rows"])), "`gain`")
    assert_refused(altered(frozen("tree"), lambda _, arrays: arrays.pop("rows")), "`rows`")
    assert_refused(altered(frozen("tree"), lambda manifest, _: manifest["model"].update(rows=[])), "twice")


def test_a_new_field_keeps_old_files_loading_and_says_format_2_only_when_used(monkeypatch):
    @dataclasses.dataclass(frozen=True, eq=False)
    class LaterTree(tree.Tree):
        monotone: tuple[int, ...] = ()

    class LaterStorage(tree.StoredTree, frozen=True):
        monotone: SinceFormat2[tuple[int, ...]] = ()

    with monkeypatch.context() as later:
        later.setattr(tree, "KIND", dataclasses.replace(tree.KIND, model=LaterTree, storage=LaterStorage))
        model, card = from_bytes(frozen("tree"))
        unchanged, constrained = (
            to_bytes(model, card),
            to_bytes(dataclasses.replace(model, monotone=(1,)), card),
        )
        assert from_bytes(constrained)[0].monotone == (1,)
    assert (unpack(unchanged)[2], unpack(constrained)[2]) == (1, 2)
    assert from_bytes(unchanged)[0].size == model.size
    assert_refused(constrained, "`monotone`.*upgrade whyso")


def test_a_new_kind_says_format_2_and_cannot_pass_for_format_1():
    assert format_of(fitted("toy").fitted) == 2
    content = to_bytes(fitted("toy").fitted, Card("toy"))
    assert_refused(
        altered(content, lambda *_: None, file_format=1), "says format 1, but its content is format 2"
    )


def test_models_hold_models_with_their_own_arrays():
    inner = income_per_year()
    model, _ = from_bytes(to_bytes(Ratio(inner.schema, inner), Card("toy")))
    assert model.inner.inner.threshold.tolist() == inner.inner.threshold.tolist()
    assert format_of(inner) == 2


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda manifest, _: manifest["model"].update(inner=1), "submodel that is not there"),
        (lambda manifest, _: manifest["model"].update(inner={}), "submodel that is not there"),
        (lambda manifest, _: manifest["submodels"].extend(manifest["submodels"] * 40), "more than 32"),
        (
            lambda manifest, _: manifest["submodels"][0].update(family="ratio", model={"inner": 0}),
            "invalid|not there",
        ),
        (lambda _, arrays: arrays["0/first_child"].put(0, 0), "first_child"),
        (lambda manifest, _: manifest["schema"]["features"][2].pop("derived"), "derived features"),
        (
            lambda manifest, _: manifest["schema"]["features"][0].update(derived=True),
            "must follow the inputs",
        ),
    ],
)
def test_a_submodel_or_derived_feature_is_audited_like_the_rest(change, words):
    assert_refused(altered(to_bytes(income_per_year(), Card("toy")), change), words)
