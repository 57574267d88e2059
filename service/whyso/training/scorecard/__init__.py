"""The parts of the scorecard learner."""
