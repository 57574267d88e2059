"""The table of learners. Each is a module with `Options` and `learn(data, options, seed) -> Model`."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType

from whyso.errors import InvalidInput, shown, suggestion


@dataclass(frozen=True)
class Learner:
    name: str
    summary: str
    regression: bool = False
    binary: bool = False  # takes two classes only
    weak: bool = False  # so simple that scikit-learn's checks must not expect a good score
    monotone: bool = False  # it honours the spec's `monotone`; any other learner refuses it
    needs_positive: bool = False  # its model depends on the positive class, so `learn` always gets one of two
    screened: bool = True  # it is given a column of very many categories only if that helps on held-out rows

    @property
    def module(self) -> ModuleType:
        return import_module(f"{__name__}.{self.name.replace('-', '_')}")


LEARNERS = {
    learner.name: learner
    for learner in (
        Learner("auto", "a short rule list that ranks risk", monotone=True, screened=False),
        Learner("id3", "a tree by information gain, for categorical columns"),
        Learner("c45", "a tree by gain ratio, pruned by pessimistic error"),
        Learner("cart", "a binary tree, pruned by cost-complexity", monotone=True),
        Learner("cart-regression", "a binary tree for a numeric target", regression=True),
        Learner("oner", "rules on the one best column", weak=True),
        Learner("cn2", "rules by beam search, ordered or voting"),
        Learner("ripper", "short rule lists, grown, pruned and optimised"),
        Learner("c45rules", "rules drawn from a C4.5 tree and simplified"),
        Learner("covering", "plain sequential covering"),
        Learner(
            "scorecard",
            "whole points for a few bins of a few columns; two classes",
            binary=True,
            monotone=True,
            needs_positive=True,
            screened=False,
        ),
        Learner("logistic", "logistic regression with a ridge penalty", monotone=True),
        Learner("naive-bayes", "a table of evidence per column"),
        Learner("rote", "predicts from exact matches only", screened=False),
        Learner("knn", "the nearest training rows vote"),
        Learner("pebls", "the nearest row by value differences, weighted by its reliability"),
        Learner("perceptron", "one weight per column and class"),
        Learner("mlp", "a small neural network"),
        Learner("svm", "a support vector machine"),
    )
}


def learner_named(name: str) -> Learner:
    if name not in LEARNERS:
        near = suggestion(str(name), LEARNERS)
        raise InvalidInput(f"There is no algorithm {shown(name)}{near}; choose from {', '.join(LEARNERS)}.")
    return LEARNERS[name]
