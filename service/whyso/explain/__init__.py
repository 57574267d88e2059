"""Descriptions of models, and sufficient reasons and counterfactuals for their answers."""
