"""Features, vocabularies, and the validation and encoding of records."""

from whyso.schema.batch import Batch, warning
from whyso.schema.encoder import Coded, Column, Encoder
from whyso.schema.features import Feature, Profile, Schema
from whyso.schema.numbers import number_text, plain_number
from whyso.schema.target import Target
from whyso.schema.types import OTHER, UNSEEN_CHOICES, Floats, Ints, Json, Mask, NotGiven, Unseen, UnseenChoice
from whyso.schema.vocabulary import Vocabulary, spellings

__all__ = [
    "OTHER", "UNSEEN_CHOICES", "Batch", "Coded", "Column", "Encoder", "Feature", "Floats", "Ints", "Json",
    "Mask", "NotGiven", "Profile", "Schema", "Target", "Unseen", "UnseenChoice", "Vocabulary", "number_text",
    "plain_number", "spellings", "warning",
]  # fmt: skip
