"""Reading tables, learners, evaluation and the scikit-learn estimator. Needs the extra `train`."""
