"""A network in words."""

from whyso.models.additive.effects import effects_text
from whyso.models.network.model import Network
from whyso.text import counted


def describe(model: Network) -> str:
    inputs, *hidden, outputs = model.widths
    return (
        f"A network of {counted(inputs, 'input')}, {' + '.join(map(str, hidden))} hidden units and "
        f"{outputs} outputs, with {model.size:,} weights.\n{effects_text(model)}"
    )
