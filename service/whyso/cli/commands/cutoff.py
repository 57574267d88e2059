"""whyso cutoff"""

from dataclasses import dataclass

import click

from whyso.cli.common import notice, option_group, print_json
from whyso.cli.models import open_model
from whyso.cli.progress import showing_progress
from whyso.cli.saving import Destination, default_name, saving_options
from whyso.cli.scores import percent
from whyso.cli.summary import summary_json
from whyso.cli.table_options import TABLE, positive_option, table_options, threshold_option
from whyso.errors import InvalidInput
from whyso.evaluation import cutoff
from whyso.evaluation.cutoff import Trial
from whyso.models.base import Model
from whyso.models.rules.model import RuleList
from whyso.models.scorecard.model import Scorecard
from whyso.models.threshold import with_threshold
from whyso.schema import Json
from whyso.store.card import COMPILED
from whyso.store.format.model_file import to_bytes
from whyso.store.repository.stored_model import StoredModel
from whyso.tables.read_options import ReadOptions
from whyso.text import aligned, quoted

_COST = click.FloatRange(1e-12, 1e12)


@dataclass(frozen=True)
class _Choice:
    threshold: float | None
    cost_fn: float | None
    cost_fp: float | None
    max_rate: float | None
    score: int | None

    def __post_init__(self) -> None:
        if (self.cost_fn is None) != (self.cost_fp is None):
            raise InvalidInput("--cost-fn and --cost-fp go together.")
        if sum(way is not None for way in (self.threshold, self.cost_fn, self.max_rate, self.score)) != 1:
            raise InvalidInput("Give one of --threshold, --cost-fn with --cost-fp, --max-rate and --score.")

    def for_model(self, model: Model, positive: int, trial: Trial | None) -> float:
        if self.threshold is not None:
            return self.threshold
        if self.cost_fn is not None and self.cost_fp is not None:
            return cutoff.threshold_for_costs(self.cost_fn, self.cost_fp)
        if self.score is not None:
            return cutoff.threshold_for_score(model, positive, self.score)
        if trial is None or self.max_rate is None:
            raise InvalidInput("--max-rate needs DATA, a table of the cases that the model will meet.")
        return trial.all_rows.lowest_within(self.max_rate)


_choice_options = option_group(
    "choice",
    _Choice,
    threshold_option,
    click.option("--cost-fn", metavar="X", type=_COST, help="The cost of passing a positive case."),
    click.option("--cost-fp", metavar="Y", type=_COST, help="The cost of flagging another case."),
    click.option(
        "--max-rate",
        metavar="SHARE",
        type=click.FloatRange(0, 1, min_open=True, max_open=True),
        help="Answer the positive class for at most this share of DATA.",
    ),
    click.option("--score", metavar="N", type=int, help="A scorecard's lowest score that passes."),
)


@click.command("cutoff")
@click.argument("reference", metavar="MODEL")
@click.argument("data", type=TABLE, required=False)
@positive_option
@_choice_options
@click.option("--target", metavar="COL", help="The column of true labels.  [default: as in training]")
@table_options
@saving_options
def command(
    *,
    reference: str,
    data: str | None,
    positive: str | None,
    choice: _Choice,
    target: str | None,
    reading: ReadOptions,
    destination: Destination,
) -> None:
    """Save a two-class model as its next version, with another threshold.

    Nothing is fitted again. With DATA, it prints what thresholds near the chosen one would catch and flag.
    """
    stored = open_model(reference, destination.models)
    _refuse_written_answers(stored)
    # Any threshold will do to find the positive class, and to refuse a model that can have none.
    classes = with_threshold(stored.model, positive, 0.5).schema.target
    assert classes.positive_index is not None
    with showing_progress():
        trial = cutoff.try_on(stored.model, classes.positive_index, data, reading, target) if data else None
    threshold = choice.for_model(stored.model, classes.positive_index, trial)
    model = with_threshold(stored.model, classes.positive, threshold)
    content = to_bytes(model, cutoff.without_confusions(stored.card))
    new, saved = destination.store(content, destination.name or default_name(stored.name))
    lines = _trade_off(trial, threshold, choice) if trial else []
    if destination.as_json:
        print_json(summary_json(new) | saved | {"trade_off": lines})
    else:
        click.echo("\n\n".join(filter(None, [_change_text(stored.model, new), _table(lines, model)])))
    if trial and trial.inputs.are_training_rows(stored.card):
        notice("Warning: these are the training rows, so the figures are flattered. Use later ones.")


def _refuse_written_answers(stored: StoredModel) -> None:
    if stored.card.algorithm == COMPILED and not getattr(stored.model, "voting", False):
        raise InvalidInput(
            f"A person wrote the answers of {stored.label}, and a threshold would overrule them; edit its "
            "rules, and compile them again."
        )


def _trade_off(trial: Trial, threshold: float, choice: _Choice) -> list[Json]:
    lines = []
    for flagged in trial.all_rows.around(threshold):
        line: Json = {"threshold": flagged.threshold, "positive_rate": flagged.positive_rate}
        if trial.labelled:
            own = trial.labelled.at(flagged.threshold)
            line |= {name: getattr(own, name) for name in ("recall", "precision", "false_omission_rate")}
            if choice.cost_fn is not None and choice.cost_fp is not None:
                line["cost"] = own.cost(choice.cost_fn, choice.cost_fp)
        lines.append(line)
    return lines


def _change_text(old: Model, new: StoredModel) -> str:
    model, target = new.model, new.model.schema.target
    text = f"{new.label}: {target.decision_rule}"
    if isinstance(model, Scorecard):
        text += f" {model.cut_off_text}"
    if isinstance(model, RuleList) and isinstance(old, RuleList):
        changed = (rule for rule, was in zip(model.rules, old.rules, strict=True) if rule.label != was.label)
        lines = [f"{rule.text(model.schema)}  # {model.probability_text(rule)}" for rule in changed]
        text = "\n".join([text, *["These rules now answer otherwise:"] * bool(lines), *lines])
    return text


def _table(lines: list[Json], model: Model) -> str:
    if not lines:
        return ""
    target = model.schema.target
    name = quoted(target.positive or "")
    titles = {
        "positive_rate": f"answered {name}",
        "recall": f"of {name}, caught",
        "precision": f"{name} among those answered so",
        "false_omission_rate": f"{name} among the rest",
        "cost": "cost a row",
    }
    figures = [figure for figure in titles if figure in lines[0]]
    rows = [
        [
            "chosen" if line["threshold"] == target.threshold else "",
            f"{line['threshold']:.6g}",
            *(f"{line[figure]:.4g}" if figure == "cost" else percent(line[figure]) for figure in figures),
        ]
        for line in lines
    ]
    return aligned([["", "threshold", *(titles[own] for own in figures)], *rows], "<>" + ">" * len(figures))
