"""Pre-tokenizer steps that give some pieces another name before the model looks them up.

`tokenizers` gives an added token the id that the model has under the same name. So when the letter
`č` is added, the carriage return, which byte-level spelling writes `č`, has to make way. No step
can rewrite a piece, but one can put a mark before all pieces, and another take it off most again:

    ve  č  er    ->    ¤ve  ¤č  ¤er    ->    ve  ¤č  er
"""

import hashlib
from collections.abc import Collection

from ..definition.components import Step, metaspace, split
from ..definition.spelling import NAME_MARK
from ..matching.trie_regex import escape, longest_of

OURS = "(?#greedy)"  # a regex comment that tells our steps from the user's


def our_split(pattern: str, behavior: str = "Isolated") -> Step:
    # `str()` of a step shows its first 100 bytes, and panics if that cuts a character in two.
    # With the digest there, it is safe, and enough to tell one pattern from another.
    digest = hashlib.sha512(pattern.encode()).hexdigest()[:100]
    return split(f"{OURS}(?#{digest}){pattern}", behavior)


def marking_steps(pattern: str) -> list[Step]:
    """Put `NAME_MARK` before each piece that starts with a match."""
    return [metaspace(NAME_MARK), our_split(rf"\A{NAME_MARK}(?!{pattern})", "Removed")]


def first_token_is(token: str, tokens: Collection[str]) -> str:
    """A pattern for the words in which WordPiece takes `token` first."""
    tails = (other.removeprefix(token) for other in tokens if other.startswith(token))
    return f"{escape(token)}(?!{longest_of(tails)})"


def letter_steps(letter: str, name: str) -> list[Step]:
    """Turn a piece of one letter into a name of one, such as `Ċ` into an added line feed."""
    old, new = escape(letter), escape(name)
    return [metaspace(name), our_split(rf"\A{new}(?!{old}\z)|(?<=\A{new}){old}\z", "Removed")]
