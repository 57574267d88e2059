"""Learners, their parts, and the scikit-learn estimator. Needs the extra `train`."""
