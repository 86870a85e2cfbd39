"""`greedy-tokenizer mock`."""

from argparse import Namespace
from pathlib import Path

from ..console.opening import open_mock
from ..console.terminal import note, visible
from ..storage.saving import CONFIG_FILE, OUTDATED, TOKENIZER_FILE, code_files

_OTHER_TOKENIZERS = ("vocab.json", "vocab.txt", "merges.txt", "tokenizer.model", "spiece.model")
_WEIGHTS = (".safetensors", ".bin", ".pt", ".pth", ".ckpt", ".gguf", ".h5", ".msgpack", ".onnx")


def run(args: Namespace) -> None:
    _check_folder(args.out_dir, args.force)
    tokenizer = open_mock(
        args.source,
        args.revision,
        args.trust_remote_code,
        substitute_space=args.substitute_space,
        add_prefix_space=args.add_prefix_space,
        keep_word_boundaries=args.keep_word_boundaries,
    )
    tokenizer.save_pretrained(args.out_dir)
    print(visible(f"Saved a greedy tokenizer with {len(tokenizer):,} ids in {args.out_dir}"))


def _check_folder(folder: Path, force: bool) -> None:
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
