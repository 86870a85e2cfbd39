r"""World's text format, which RWKV-LM, rwkv.cpp and the `rwkv` package read.

    261 '\n\n' 2        an id, a Python literal, and its length in bytes
    229 b'\xe4' 1

Their tokenizers know no added tokens, and keep id 0 for the end of a text, outside the file.
The lines are ordered by length, because RWKV-LM's demo scripts take the last line that matches.
"""

from pathlib import Path

from ..definition.roles import cutting_keeps_ids
from .byte_matchers import beyond_byte_matching, is_text
from .job import ExportJob

_MAX_TOKEN_BYTES = 900  # RWKV's tokenizers build a trie by recursion, one call for each byte


def write(job: ExportJob, path: Path) -> None:
    added = job.definition.added
    by_length = sorted(enumerate(job.definition.token_bytes), key=lambda entry: len(entry[1]))
    entries = {token_id: data for token_id, data in by_length if data}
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
    if list(entries) != list(range(1, len(entries) + 1)):
        job.notes.append(
            "Do not give this file to llama.cpp's convert_hf_to_gguf.py: it numbers tokens by "
            "their line, and these ids are in another order. For llama.cpp, use --to gguf."
        )

    lines = (
        f"{token_id} {data.decode() if is_text(data) else data!r} {len(data)}\n"
        for token_id, data in entries.items()
    )
    path.write_bytes("".join(lines).encode())


def _first_missed(job: ExportJob, texts: list[str]) -> str | None:
    """A token that matching alone could miss, as `.<` takes the start of `<|im_end|>`."""
    return next((text for text in texts if not cutting_keeps_ids(job.definition, text)), None)
