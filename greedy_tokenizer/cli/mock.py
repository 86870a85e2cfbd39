"""`greedy-tokenizer mock`."""

from pathlib import Path
from typing import Annotated

import typer

from ..console.terminal import note, visible
from . import token_options as tokens

Source = Annotated[str, typer.Argument(metavar="SOURCE")]
Revision = Annotated[str | None, typer.Option()]
TrustRemoteCode = Annotated[bool, typer.Option("--trust-remote-code")]
AsJson = Annotated[bool, typer.Option("--json")]

_OTHER_TOKENIZERS = ("vocab.json", "vocab.txt", "merges.txt", "tokenizer.model", "spiece.model")
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".gguf", ".h5", ".msgpack", ".onnx")


def mock(
    source: Source,
    out_dir: Annotated[Path, typer.Argument(metavar="OUT_DIR", help="The folder to save it in.")],
    keep_word_boundaries: Annotated[
        bool, typer.Option("--keep-word-boundaries", help="Match inside the source's words.")
    ] = False,
    add_prefix_space: Annotated[
        bool | None,
        typer.Option(
            "--add-prefix-space/--no-add-prefix-space",
            help="Put a space before each text. By default, as the source does.",
        ),
    ] = None,
    no_substitute_space: Annotated[
        bool, typer.Option("--no-substitute-space", help="Keep SentencePiece's spelling of spaces.")
    ] = False,
    bos_token: tokens.BosToken = None,
    eos_token: tokens.EosToken = None,
    unk_token: tokens.UnkToken = None,
    pad_token: tokens.PadToken = None,
    sep_token: tokens.SepToken = None,
    cls_token: tokens.ClsToken = None,
    mask_token: tokens.MaskToken = None,
    special_tokens: tokens.SpecialTokens = None,
    chat_template: tokens.ChatTemplate = None,
    force: Annotated[
        bool, typer.Option("--force", "--overwrite", help="Replace a tokenizer in OUT_DIR.")
    ] = False,
    revision: Revision = None,
    trust_remote_code: TrustRemoteCode = False,
) -> None:
    """Save a greedy version of a tokenizer."""
    from ..console.opening import open_mock

    settings = tokens.token_settings(
        special_tokens,
        chat_template,
        bos_token=bos_token,
        eos_token=eos_token,
        unk_token=unk_token,
        pad_token=pad_token,
        sep_token=sep_token,
        cls_token=cls_token,
        mask_token=mask_token,
    )
    _check_folder(out_dir, force)
    tokenizer = open_mock(
        source,
        revision,
        trust_remote_code,
        substitute_space=not no_substitute_space,
        add_prefix_space=add_prefix_space,
        keep_word_boundaries=keep_word_boundaries,
        **settings,
    )
    tokenizer.save_pretrained(out_dir)
    print(visible(f"Saved a greedy tokenizer with {len(tokenizer):,} ids in {out_dir}"))


def _check_folder(folder: Path, force: bool) -> None:
    from ..storage.saving import CONFIG_FILE, OUTDATED, TOKENIZER_FILE, code_files

    present = {path.name for path in folder.iterdir()} if folder.exists() else set()
    at_risk = present & {CONFIG_FILE, TOKENIZER_FILE, *OUTDATED, *_OTHER_TOKENIZERS, *code_files()}
    if not at_risk:
        return
    if any(name.lower().endswith(_WEIGHTS) for name in present):
        problem = (
            f"{folder} holds model weights and their tokenizer, and a model does worse with a "
            "greedy tokenizer that it was not trained on"
        )
        if force:
            note(f"warning: {problem}")
    else:
        problem = (
            f"{folder} already has {min(at_risk, key=lambda name: (name.endswith('.py'), name))}"
        )
    if not force:
        raise FileExistsError(f"{problem}. Choose another folder, or pass --force to overwrite.")


def run(args) -> None:
    given = {k: v for k, v in vars(args).items() if k not in ("module", "substitute_space")}
    mock(**given, no_substitute_space=not args.substitute_space)
