"""Model files that were altered by someone who then made the checksum right again."""

import json

import numpy as np

from whyso.api.v1 import metadata
from whyso.errors import InvalidInput
from whyso.explain.descriptions import model_text
from whyso.inference.predictor import Predictor
from whyso.schema.examples import varied_records
from whyso.store.format import model_file
from whyso.store.format.container import pack, unpack
from whyso.store.repository.stored_model import StoredModel

ODD_VALUES = [
    None,
    True,
    -1,
    0,
    1,
    2,
    7,
    2**31,
    2**63,
    -(2**70),
    0.5,
    1e308,
    -1e308,
    "",
    "x",
    [],
    {},
    [[]],
    [0],
]
ODD_NUMBERS = [-2, -1, 0, 1, 2, 3, 1e-300, 1e18, -1e18, 1e300, np.nan, np.inf]


def altered(content, change, file_format=None):
    text, arrays, stated = unpack(content)
    manifest, arrays = json.loads(text), {name: array.copy() for name, array in arrays.items()}
    change(manifest, arrays)
    return pack(json.dumps(manifest).encode(), arrays, file_format or stated)


def mutant(content, rng):
    def change(manifest, arrays):
        if arrays and rng.random() < 0.5:
            name = rng.choice(sorted(arrays))
            arrays[name] = _odd_array(arrays[name], rng)
        else:
            _spoil(manifest[rng.choice(["schema", "schema", "model", "model", "card"])], rng)

    return altered(content, change)


def _odd_array(array, rng):
    kind = rng.randrange(8)
    if kind == 0:
        return array.astype(rng.choice([np.float32, np.int64, np.float64, np.uint8, bool]), casting="unsafe")
    if kind == 1:
        return rng.choice([array[:-1], array[:0], array[::-1], array.T, array[np.newaxis], array.ravel()])
    if array.size:
        array.flat[rng.randrange(array.size)] = np.array(rng.choice(ODD_NUMBERS)).astype(array.dtype)
    return array


def _spoil(node, rng):
    while node:
        key = rng.choice(sorted(node) if isinstance(node, dict) else range(len(node)))
        if isinstance(node[key], dict | list) and node[key] and rng.random() < 0.85:
            node = node[key]
            continue
        if rng.random() < 0.15:
            del node[key]
        else:
            node[key] = rng.choice(ODD_VALUES)
        return


def loads_and_answers(content, monkeypatch):
    """False if the file is refused by name. A file that loads must do all that a model does."""
    # A forger would store the altered model's own answers, so the replay must not be what saves us.
    monkeypatch.setattr(model_file, "_agree", lambda *_: True)
    try:
        stored = StoredModel.from_bytes(content, "mutant")
    except InvalidInput:
        return False
    built = stored.model
    records = varied_records(built.encoder.features, 30)
    model = Predictor(built, stored.card)
    try:
        results = [model.explain(records), model.explain(records[:1], counterfactual=bool(model.classes))]
    except InvalidInput:
        results = []
    json.dumps([results, metadata.metadata(stored), model_text(built)], allow_nan=False)
    return True
