"""Recognises a model file by its content, and loads it with its own library."""

import re
import warnings
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import joblib
import sklearn
from sklearn.exceptions import InconsistentVersionWarning

from whyso.errors import InvalidInput

_HEAD = 4096
_BOOSTERS = {
    "xgboost": (
        "XGBoost",
        re.compile(rb'\{\s*"(learner|version)"\s*:|\{[LlIiU].{1,8}(learner|version)', re.DOTALL),
    ),
    "lightgbm": ("LightGBM", re.compile(rb"tree\s+version=")),
}
_SAVE_MODEL = "save the model with its save_model method"
# How other files begin, what they are, and what to do instead.
_REFUSED = [
    (rb"\s*\Z", "empty", "it cannot be loaded"),
    (rb"\s*<.*?<(\w+:)?PMML", "a PMML document", "import the model that it was exported from"),
    (rb"\x08.\x12", "an ONNX model", "import the model that it was exported from"),
    (rb"CBM1", "a CatBoost model", "whyso reads scikit-learn, XGBoost and LightGBM"),
    (
        rb"binf|.{136,160}(binary:logistic|multi:soft)",
        "in XGBoost's former binary format",
        "save it as .json",
    ),
    (rb'\[\s*\{\s*"nodeid"|booster\[0\]', "a dump of XGBoost's trees", _SAVE_MODEL),
    (rb'\{\s*"name"\s*:\s*"tree"', "a dump of LightGBM's trees", _SAVE_MODEL),
    (
        rb'.{8}\{.*"whyso"',
        "a whyso model already",
        "`whyso push` uploads it, and other commands take its path",
    ),
    (
        rb"\s*[\[{<]|PK\x03\x04",
        "no model file that whyso knows",
        "it reads joblib, XGBoost and LightGBM files",
    ),
]
_STORED_VERSION = re.compile(rb"_sklearn_version.{1,10}?(\d\.\d+(\.\d+)?)", re.DOTALL)


class Loaded(NamedTuple):
    model: Any
    other_version: str | None = None  # of the scikit-learn that saved it, if that is not this one


def load(path: Path, trust: bool) -> Loaded:
    """Unpickling runs any code in the file, so it needs `trust`."""
    with path.open("rb") as file:
        head = file.read(_HEAD).removeprefix(b"\xef\xbb\xbf")
    for library, (title, opening) in _BOOSTERS.items():
        if opening.match(head.lstrip()):
            return Loaded(_booster(path, reader_of(library), title))
    for pattern, what, remedy in _REFUSED:
        if re.match(pattern, head, re.DOTALL) and not head.startswith(b"\x80"):
            raise InvalidInput(f"{path} is {what}; {remedy}.")
    if not trust:
        raise InvalidInput(f"Loading {path} runs any code in it; if you trust its source, add --trust.")
    return _unpickled(path)


def reader_of(library: str) -> ModuleType:
    return import_module(f"whyso.importers.ensembles.{library}")


def _booster(path: Path, reader: ModuleType, title: str) -> Any:
    content = path.read_bytes().removeprefix(b"\xef\xbb\xbf").lstrip()
    try:
        return reader.from_file(content)
    except Exception as error:  # LightGBM's errors have no narrower base
        raise InvalidInput(f"{path} cannot be loaded as a model of {title} ({brief(error)}).") from None


def _unpickled(path: Path) -> Loaded:
    with path.open("rb") as file, warnings.catch_warnings(record=True, action="always") as caught:
        try:
            model = joblib.load(file)
        except Exception as error:  # unpickling can raise anything
            if isinstance(error, ModuleNotFoundError) and error.name in _BOOSTERS:
                raise
            failure = f"{path} cannot be loaded as a joblib file ({brief(error)})."
            raise InvalidInput(failure + version_advice(_saved_by(path, caught))) from None
    version = _saved_by(path, caught)
    return Loaded(model, None if version == sklearn.__version__ else version)


def _saved_by(path: Path, caught: list[warnings.WarningMessage]) -> str | None:
    """The version of scikit-learn. Loading can fail before it warns, but only compression hides the text."""
    for found in caught:
        if isinstance(found.message, InconsistentVersionWarning):
            return str(found.message.original_sklearn_version)
    stored = _STORED_VERSION.search(path.read_bytes())
    return stored[1].decode() if stored else None


def version_advice(version: str | None) -> str:
    if version == sklearn.__version__:
        return ""
    saver = f"scikit-learn {version} saved it" if version else "Another scikit-learn may have saved it"
    return f" {saver}, and this is {sklearn.__version__}: import it under that version, or fit it again here."


def brief(error: Exception) -> str:
    # XGBoost opens a message with the time and a path in its own source.
    first_line = re.sub(r"^\[[\d:]+\] \S+ ", "", str(error)).partition("\n")[0][:200]
    return f"{type(error).__name__}: {first_line}".rstrip(": .")
