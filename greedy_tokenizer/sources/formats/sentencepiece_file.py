"""SentencePiece's `.model`."""

import re

from ...storage.files import check_file
from ..documents import Source
from ..sentencepiece_models import source_of_sentencepiece
from .vocab_file import VocabFile

# A protobuf message whose first field is a piece, whose first field is its text.
_SENTENCEPIECE = re.compile(rb"\n[\x03-\x7f]\n[\x01-\x7f].{1,127}?\x15", re.DOTALL)


def read_sentencepiece(file: VocabFile) -> Source | None:
    if not _SENTENCEPIECE.match(file.head):
        return None
    return source_of_sentencepiece(check_file(file.path).read_bytes())
