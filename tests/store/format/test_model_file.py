import functools
import io
import pickle
import random

import joblib
import numpy as np
import pytest
import safetensors.numpy

from tests.contract.cases import suited
from tests.support.mutation import altered, loads_and_answers, mutant
from tests.support.tables import fit_model, loans
from whyso.errors import InvalidInput, InvalidModel
from whyso.store.card import Card
from whyso.store.format.container import unpack
from whyso.store.format.model_file import from_bytes, to_bytes


@functools.cache
def content_of(algorithm, **options):
    return to_bytes(fit_model(algorithm, suited(algorithm, loans(80)), **options), Card(algorithm))


def assert_refused(content, words):
    with pytest.raises(InvalidModel, match=words):
        from_bytes(content)


@pytest.mark.parametrize("compress", [0, "zlib", "gzip", "bz2", "xz", "lzma"])
def test_a_pickle_is_pointed_to_import(compress):
    file = io.BytesIO()
    joblib.dump({"a": 1}, file, compress=compress)
    assert_refused(file.getvalue(), "whyso import")
    for protocol in (0, pickle.HIGHEST_PROTOCOL):
        assert_refused(pickle.dumps([1], protocol), "whyso import")


def test_other_files_are_named_for_what_they_are():
    assert_refused(b"", "empty")
    assert_refused(b"city,income\n1,2\n", "not a whyso model")
    assert_refused(safetensors.numpy.save({"w": np.zeros(2)}), "no manifest")
    assert_refused(content_of("c45").replace(b'{\\"format\\":1', b'{\\"format\\":9'), "format 9.*upgrade")


@pytest.mark.parametrize("algorithm", ["c45", "knn", "mlp"])
def test_the_arrays_are_those_that_safetensors_reads(algorithm):
    content = content_of(algorithm)
    np.testing.assert_equal(dict(unpack(content)[1]), safetensors.numpy.load(content))
    assert_refused(content + bytes(8), "bytes after the last")


def test_no_cut_or_flipped_byte_goes_unnoticed():
    content = content_of("c45")
    for place in random.Random(0).sample(range(len(content)), 200):
        flipped = content[:place] + bytes([content[place] ^ 0x40]) + content[place + 1 :]
        for damaged in (content[:place], flipped):
            with pytest.raises(InvalidInput):
                from_bytes(damaged)


@pytest.mark.parametrize(
    ("array", "value", "words"),
    [("first_child", 0, "first_child"), ("first_child", 10**6, "first_child"), ("feature", 99, "feature")],
)
def test_a_cycle_or_an_index_out_of_range_is_refused(array, value, words):
    assert_refused(altered(content_of("c45"), lambda _, arrays: arrays[array].put(0, value)), words)


def test_a_model_that_answers_differently_than_when_saved_is_refused():
    def swap_classes(_, arrays):
        arrays["values"] = arrays["values"][:, ::-1]

    assert_refused(altered(content_of("c45"), swap_classes), "answers that it gave")


@pytest.mark.parametrize(
    ("algorithm", "options"),
    [
        ("c45", {}),
        ("ripper", {}),
        ("cn2", {"ordered": False}),
        ("naive-bayes", {}),
        ("naive-bayes", {"numeric": "gaussian"}),
        ("knn", {}),
        ("pebls", {}),
        ("rote", {}),
        ("perceptron", {}),
        ("scorecard", {}),
        ("svm", {}),
        ("svm", {"kernel": "poly"}),
        ("mlp", {}),
    ],
)
def test_a_forged_file_is_refused_or_works(algorithm, options, monkeypatch):
    rng = random.Random(0)
    with np.errstate(all="ignore"):
        mutants = [mutant(content_of(algorithm, **options), rng) for _ in range(60)]
    assert {loads_and_answers(content, monkeypatch) for content in mutants} == {True, False}
