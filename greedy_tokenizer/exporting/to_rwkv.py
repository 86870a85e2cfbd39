r"""World's text format, which RWKV-LM, rwkv.cpp and the `rwkv` package read.

    261 '\n\n' 2        an id, a Python literal, and its length in bytes
    229 b'\xe4' 1

Their tokenizers know no added tokens, and keep id 0 for the end of a text, outside the file.
"""

from collections.abc import Collection
from pathlib import Path

from .byte_matchers import beyond_byte_matching, bytes_by_id, is_text
from .job import ExportJob, examples

_MAX_TOKEN_BYTES = 900  # they build their trie by recursion, one call for each byte


def write(job: ExportJob, path: Path) -> None:
    added, entries = job.definition.added, bytes_by_id(job.definition)
    if 0 in added and added[0].special:
        del entries[0]
    elif 0 in entries:
        job.notes.append("Id 0 is an ordinary token, but RWKV-LM ends documents with id 0.")
    hidden = [added[i] for i in _easily_missed(added.keys() & entries.keys(), entries)]

    obstacles = list(beyond_byte_matching(job))
    if ordinary := [token.content for token in hidden if not token.special]:
        obstacles.append(
            f"the added tokens {examples(ordinary)}, which would not be cut out before matching "
            "(put them in the vocabulary itself)"
        )
    if max(map(len, entries.values())) > _MAX_TOKEN_BYTES:
        obstacles.append(f"a token of more than {_MAX_TOKEN_BYTES} bytes")
    job.refuse(obstacles)
    if hidden:
        job.notes.append(
            "RWKV's tokenizers do not look for special tokens first, so put these in by id, not as "
            f"text: {examples([token.content for token in hidden])}."
        )

    lines = (
        f"{token_id} {data.decode() if is_text(data) else data!r} {len(data)}\n"
        for token_id, data in entries.items()
    )
    path.write_bytes("".join(lines).encode())


def _easily_missed(added_ids: Collection[int], entries: dict[int, bytes]) -> list[int]:
    """The added tokens that matching alone could miss, as `.<` takes the start of `<|im_end|>`."""
    if not added_ids:
        return []
    tokens = entries.values()
    ends = {data[at:] for data in tokens for at in range(1, len(data))}
    joined, last = b"\xff".join(tokens), {data: i for i, data in entries.items()}

    def is_missed(token_id: int) -> bool:
        data = entries[token_id]
        starts_inside = any(data[:size] in ends for size in range(1, len(data) + 1))
        return starts_inside or last[data] != token_id or joined.count(data) > 1

    return sorted(filter(is_missed, added_ids))
