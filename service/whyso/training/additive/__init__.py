"""What the learners of Bayes, linear, kernel and network models are built from."""
