"""`greedy-tokenizer mock`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..support.terminal import note, visible
from . import token_options as tokens
from .options import Force, Revision, Source, TrustRemoteCode

_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".gguf", ".h5", ".msgpack", ".onnx")
_WHISPER = "Whisper's speech pipeline needs Whisper's own tokenizer class, and fails with a mock"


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
    substitute_space: Annotated[
        bool | None,
        typer.Option(
            "--substitute-space/--no-substitute-space",
            help="Write SentencePiece's mark as a space. By default, only without a prefix space.",
        ),
    ] = None,
    no_retire_tokens: Annotated[
        bool,
        typer.Option(
            "--no-retire-tokens", help="Match every token, even if the chat template's ids change."
        ),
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
    force: Force = False,
    revision: Revision = None,
    trust_remote_code: TrustRemoteCode = False,
) -> None:
    """Save a greedy version of a tokenizer."""
    from ..opening.tokenizer import open_mock
    from ..sources.retiring import named_retired_tokens
    from ..storage.folders import save_folder
    from ..storage.saving import saved_files

    settings = tokens.token_settings(
        None,  # --special-token adds to the source's special tokens, and this would replace them
        chat_template,
        bos_token=bos_token,
        eos_token=eos_token,
        unk_token=unk_token,
        pad_token=pad_token,
        sep_token=sep_token,
        cls_token=cls_token,
        mask_token=mask_token,
    )
    tokenizer = open_mock(
        source,
        revision,
        trust_remote_code,
        substitute_space=substitute_space,
        add_prefix_space=add_prefix_space,
        keep_word_boundaries=keep_word_boundaries,
        retire_tokens=not no_retire_tokens,
        new_special_tokens=special_tokens,
        **settings,
    )
    others = _other_tokenizer_in(out_dir, source)
    _check_folder(out_dir, others, tokenizer, force)
    save_folder(out_dir, saved_files(tokenizer), also_delete=others)
    print(visible(f"Saved a greedy tokenizer with {len(tokenizer):,} ids in {out_dir}"))
    if others:
        print(visible(f"Deleted the earlier tokenizer's {', '.join(others)}"))
    if retired := named_retired_tokens(tokenizer):
        print(visible(f"Retired from matching, to split as the source does: {retired}"))


def _other_tokenizer_in(folder: Path, source: str) -> list[str]:
    """The files that have to go, because some runtimes would read them and not ours."""
    from ..storage.folders import other_tokenizer_files

    names = other_tokenizer_files([path.name for path in folder.glob("*") if not path.is_dir()])
    if any((folder / name).resolve() == Path(source).resolve() for name in names):
        raise ValueError(
            f"{source} would have to be deleted, or some runtimes would read it and not the mock "
            "beside it. Choose another folder, or move the file out of this one."
        )
    return names


def _check_folder(folder: Path, others: list[str], tokenizer: Any, force: bool) -> None:
    """Refuses to replace a tokenizer unless forced, and says what would suffer."""
    from ..storage.folders import replaced_names
    from ..storage.saving import CONFIG_FILE

    present = {path.name for path in folder.iterdir()} if folder.is_dir() else set()
    at_risk = replaced_names(folder) | set(others)
    has_model = bool(at_risk) and any(name.lower().endswith(_WEIGHTS) for name in present)
    config = (folder / CONFIG_FILE).read_bytes() if CONFIG_FILE in present else b""

    harms = []
    if b'"WhisperTokenizer' in config or "<|startoftranscript|>" in tokenizer.get_added_vocab():
        harms.append(_WHISPER)
    if has_model and tokenizer.ids_differ_from_source:
        harms.append(
            "The ids differ from the source's, so the model weights that are there will do worse"
        )
    if at_risk and not force:
        first = min(at_risk, key=lambda name: (name.endswith(".py"), name))
        held = "holds model weights and their tokenizer" if has_model else f"already has {first}"
        deletes = f", which deletes {', '.join(others)}" if others else ""
        remedy = f"Choose another folder, or pass --force to overwrite{deletes}."
        raise FileExistsError(". ".join([f"{folder} {held}", *harms, remedy]))
    for harm in harms:
        note(f"warning: {harm}.")
