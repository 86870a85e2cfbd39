"""`greedy-tokenizer decode`."""

import re
import sys
from typing import Annotated

from typer import Argument, BadParameter, Option

from ..support.terminal import visible, write_exactly
from . import options

# Lists that Python, JSON and llama-tokenize print can be pasted as they are.
_SEPARATORS = str.maketrans("[],", "   ")
_ID = re.compile("[0-9]{1,18}")


def decode(
    source: options.Tokenizer,
    typed_ids: Annotated[
        list[str] | None,
        Argument(metavar="[ID...]", help="By default, standard input.", show_default=False),
    ] = None,
    corpus: Annotated[
        str | None, Option(metavar="PREFIX", help="Read the ids from PREFIX.bin and PREFIX.idx.")
    ] = None,
    document: Annotated[
        int | None, Option(metavar="N", help="Which document of the corpus. The first is 0.")
    ] = None,
    revision: options.Revision = None,
    trust_remote_code: options.TrustRemoteCode = False,
) -> None:
    """Print the text of some ids, or of a document in a .bin file."""
    if (corpus is None) != (document is None):
        raise BadParameter("--corpus and --document go together.")
    if typed_ids and corpus is not None:
        raise BadParameter("ID... and --corpus exclude each other.")

    from ..opening.tokenizer import open_as_is
    from ..storage.files import decode_text

    tokenizer = open_as_is(source, revision, trust_remote_code)
    if corpus is not None and document is not None:
        ids = _document_ids(corpus, document)
    elif typed_ids and typed_ids != ["-"]:
        ids = _parse_ids(" ".join(typed_ids))
    else:
        ids = _parse_ids(decode_text(sys.stdin.buffer.read(), "standard input"))

    # A tokenizer's own `decode` skips unknown ids. `len` may leave out a vocabulary's holes.
    highest = max(ids, default=0)
    if highest >= len(tokenizer) and highest > max(tokenizer.get_vocab().values()):
        raise ValueError(f"{source} has no id {highest}: it has {len(tokenizer):,} ids")
    text = tokenizer.decode(ids, clean_up_tokenization_spaces=False)
    if text and sys.stdout.isatty():
        text = re.sub("[^\t\n]+", lambda run: visible(run[0]), text).removesuffix("\n") + "\n"
    write_exactly(text)


def _parse_ids(typed: str) -> list[int]:
    words = typed.translate(_SEPARATORS).split()
    ids = {word: int(word) for word in set(words) if _ID.fullmatch(word)}
    try:
        return list(map(ids.__getitem__, words))
    except KeyError as error:
        raise ValueError(
            f"{error.args[0]!r:.40} is not an id. Ids are whole numbers from 0, with spaces or "
            "commas between them, as `show --ids` prints them."
        ) from None


def _document_ids(prefix: str, number: int) -> list[int]:
    from ..corpus.reader import read_corpus

    documents = read_corpus(prefix)
    if not 0 <= number < len(documents):
        raise ValueError(
            f"there is no document {number}: {prefix} has {len(documents):,}, numbered from 0"
        )
    return documents[number].tolist()
