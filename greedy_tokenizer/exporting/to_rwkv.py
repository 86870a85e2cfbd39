r"""World's text format, which RWKV-LM, rwkv.cpp and the `rwkv` package read.

    261 '\n\n' 2        an id, a Python literal, and its length in bytes
    229 b'\xe4' 1

Their tokenizers know no added tokens, and keep id 0 for the end of a text, outside the file.
"""

from pathlib import Path

from ..definition.roles import cutting_keeps_ids
from .byte_matchers import beyond_byte_matching, bytes_by_id, is_text
from .job import ExportJob

_MAX_TOKEN_BYTES = 900  # they build their trie by recursion, one call for each byte


def write(job: ExportJob, path: Path) -> None:
    added, entries = job.definition.added, bytes_by_id(job.definition)
    if 0 in added and added[0].special:
        del entries[0]
    elif 0 in entries:
        job.notes.append("Id 0 is an ordinary token, but RWKV-LM ends documents with id 0.")
    listed = [token for token_id, token in added.items() if token_id in entries]

    obstacles = list(beyond_byte_matching(job))
    if missed := _first_missed(job, [token.content for token in listed if not token.special]):
        obstacles.append(
            f"added tokens such as {missed!r}, which would not be cut out before matching (put "
            "them in the vocabulary itself)"
        )
    if max(map(len, entries.values())) > _MAX_TOKEN_BYTES:
        obstacles.append(f"a token of more than {_MAX_TOKEN_BYTES} bytes")
    job.refuse(obstacles)
    if missed := _first_missed(job, [token.content for token in listed if token.special]):
        job.notes.append(
            f"RWKV's tokenizers do not look for special tokens such as {missed!r} first, so put "
            "them in by id, not as text."
        )

    lines = (
        f"{token_id} {data.decode() if is_text(data) else data!r} {len(data)}\n"
        for token_id, data in entries.items()
    )
    path.write_bytes("".join(lines).encode())


def _first_missed(job: ExportJob, texts: list[str]) -> str | None:
    """A token that matching alone could miss, as `.<` takes the start of `<|im_end|>`."""
    return next((text for text in texts if not cutting_keeps_ids(job.definition, text)), None)
