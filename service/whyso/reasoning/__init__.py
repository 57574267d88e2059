"""What is derived from a model: the rule language, descriptions, exports and counterfactuals."""
