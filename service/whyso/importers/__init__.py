"""scikit-learn models as whyso models that give the same answers, explained by the raw columns."""
