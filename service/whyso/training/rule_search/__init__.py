"""The rule learner behind `auto`: a forest proposes rules and softens the labels; a search keeps a few."""
