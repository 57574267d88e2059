"""The rule learner behind `auto`: a forest supplies candidate rules and soft labels; a search keeps a few."""
