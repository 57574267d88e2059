"""How a model does in production, from its decision log and the outcomes: `whyso monitor`."""
