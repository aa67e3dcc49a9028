"""Checking the marks that a page sends, so that the ledger never holds one that cannot be read."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, model_validator

from tagvote.collection.marks import ON_WORDS, Topic
from tagvote.collection.tags import normalize
from tagvote.formats.judgements import TIME
from tagvote.review.ledger import Mark

Text = Annotated[str, Field(max_length=4096)]


class _Sent(BaseModel):
    model_config = ConfigDict(extra="forbid", use_enum_values=True)

    topic: Topic
    image: Text
    digest: Text
    picture: Text
    tag: Text
    relevant: Literal["1", "0", ""]
    to: Text
    sample: Literal["blind", "browsed"]
    time: Annotated[str, Field(pattern=f"^{TIME}$")]

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not normalize(self.tag) or (self.topic in ON_WORDS) == bool(self.image):
            raise ValueError("a mark needs a tag, and a photo unless it is about a word")
        if self.topic == Topic.RENAME and self.relevant and not normalize(self.to):
            raise ValueError("a new name cannot be empty")
        return self


_SENT = TypeAdapter(list[_Sent])


def parse_marks(body: bytes) -> list[Mark]:
    """Raises pydantic's ValidationError."""
    return [Mark(**vars(sent)) for sent in _SENT.validate_json(body)]
