"""Reason codes: the features that add most to a record's risk, as an adverse-action notice lists them."""
