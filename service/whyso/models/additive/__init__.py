"""The base of the kinds whose scores are explained as a sum of contributions. It is not a kind itself."""
