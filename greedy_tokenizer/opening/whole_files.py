"""Opens a file that holds a whole tokenizer, to be run by the library that it was made for."""

from pathlib import Path
from typing import Any

import transformers
from sentencepiece import SentencePieceProcessor
from tokenizers import Tokenizer
from transformers import PreTrainedTokenizer, PreTrainedTokenizerFast

from ..sources.formats.vocab_file import VocabFile
from ..sources.sentencepiece_models import read_sentencepiece
from ..storage.files import blaming, read_text
from ..storage.saved_format import is_greedy


def open_whole_file(path: Path) -> Any:
    """A SentencePiece model, `tekken.json` or `tokenizer.json`. None for any greedy file."""
    file = VocabFile(path, {}, [])
    with blaming(path):
        if read_sentencepiece(file):
            return SentencePieceTokenizer(path)
        if not file.head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"{"):
            return None
        if isinstance(file.json.get("config"), dict):
            kind = getattr(transformers, "MistralCommonBackend", None)
            return (kind or transformers.MistralCommonTokenizer)(path)
        if isinstance(file.json.get("model"), dict) and not is_greedy(file.json):
            return _stock_tokenizer(read_text(path), file.json["model"])
    return None


def _stock_tokenizer(serialized: str, model: dict[str, Any]) -> PreTrainedTokenizerFast:
    backend = Tokenizer.from_str(serialized)
    backend.no_padding()
    backend.no_truncation()
    unknown_id = model.get("unk_id", backend.token_to_id(model.get("unk_token") or ""))
    # Only an added token may be named: naming another would make it one, and change some ids.
    unknown = backend.get_added_tokens_decoder().get(unknown_id)
    return PreTrainedTokenizerFast(tokenizer_object=backend, unk_token=unknown)


class SentencePieceTokenizer(PreTrainedTokenizer):
    """Gives the ids of `spm_encode`: no BOS or EOS, and `<s>` in a text is ordinary text."""

    def __init__(self, path: Path) -> None:
        self.sp_model = model = SentencePieceProcessor(model_file=str(path))
        roles = {role: getattr(model, f"{role}_id")() for role in ("unk", "bos", "eos", "pad")}
        super().__init__(
            **{f"{role}_token": model.id_to_piece(i) for role, i in roles.items() if i >= 0},
            special_tokens_pattern="none",
        )

    @property
    def vocab_size(self) -> int:
        return len(self.sp_model)

    def get_vocab(self) -> dict[str, int]:
        return {self.sp_model.id_to_piece(i): i for i in range(self.vocab_size)}

    def tokenize(self, text: str, **_: Any) -> list[str]:
        return self.sp_model.encode(text, out_type=str)

    def convert_tokens_to_ids(self, tokens: Any) -> Any:
        return self.sp_model.piece_to_id(tokens)

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        return self.sp_model.id_to_piece(ids)

    def decode(self, token_ids: list[int], *_: Any, **__: Any) -> str:
        return self.sp_model.decode(token_ids)
