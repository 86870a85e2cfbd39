"""RWKV's Hub layouts, built around the vocabulary in the `rwkv` package."""

import doctest
import json
import re
from ast import literal_eval
from pathlib import Path

import pytest
import real
from children import run_python
from rwkv.rwkv_tokenizer import TRIE_TOKENIZER
from stand_in_hub import TOKEN, Hub, Repo
from tokenizers import AddedToken

END = "<|rwkv_tokenizer_end_of_text|>"
VOCAB = "rwkv_vocab_v20230424.txt"
PAGE = (Path(__file__).parents[2] / "docs/rwkv.md").read_text("utf-8")
WORLD = real.WORLD.read_text("utf-8")
LINES = WORLD.split("\n")[:3400]  # " \n\n" is 3336
TEMPLATE = (
    "{{ bos_token }}{% for m in messages %}User: {{ m.content }}\n\n{% endfor %}"
    "{% if add_generation_prompt %}Assistant:{% endif %}"
)
ROLES = {"bos_token": END, "eos_token": "\n\n", "pad_token": END, "unk_token": END}
NEVER_RUN = "raise SystemExit('this must not run')\n"


def listed(content, special=True):
    flags = dict.fromkeys(["lstrip", "rstrip", "single_word", "normalized"], False)
    return {"content": content, "special": special, **flags}


def config_of(module, kind, **settings):
    wrapper = {"tokenizer_class": kind, "auto_map": {"AutoTokenizer": [f"{module}.{kind}", None]}}
    return {"add_prefix_space": False, "use_fast": False, **wrapper, **settings}


def rwkv7(lines=LINES, **settings):
    settings = {"added_tokens_decoder": {0: listed(END)}, "chat_template": TEMPLATE} | settings
    return {
        VOCAB: "\r\n".join(lines),
        "tokenizer_config.json": config_of(
            "hf_rwkv_tokenizer", "RwkvTokenizer", **ROLES | settings
        ),
        "special_tokens_map.json": ROLES,
        "added_tokens.json": {END: 0},
        "hf_rwkv_tokenizer.py": f"{NEVER_RUN}VOCAB_FILES_NAMES = {{'vocab_file': '{VOCAB}'}}",
        "config.json": {"model_type": "rwkv7"},
    }


def rwkv5():
    tokens = [literal_eval(line[line.index(" ") + 1 : line.rindex(" ")]) for line in LINES]
    tokens = [token.encode() if isinstance(token, str) else token for token in ["<s>", *tokens]]
    return {
        "vocab.txt": "".join(f"{token!r}\n" for token in tokens),
        "tokenizer_config.json": config_of("tokenization_rwkv5", "Rwkv5Tokenizer"),
        "tokenization_rwkv5.py": NEVER_RUN,
    }


def as_bytes(files):
    return {n: (c if isinstance(c, str) else json.dumps(c)).encode() for n, c in files.items()}


def write(folder, files):
    for name, content in as_bytes(files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


@pytest.fixture(scope="module")
def theirs(tmp_path_factory):
    return TRIE_TOKENIZER(write(tmp_path_factory.mktemp("world"), rwkv7()) / VOCAB)


def test_a_folder(cls, theirs, tmp_path):
    opened = cls.from_pretrained(write(tmp_path / "rwkv", rwkv7()), padding_side="left")
    assert opened.name_or_path == str(tmp_path / "rwkv")
    opened.save_pretrained(tmp_path / "rwkv")  # beside the wrapper's files
    again, mock = cls.from_pretrained(tmp_path / "rwkv"), cls.mock_tokenizer(opened)
    texts = [*real.samples(2), "a\n\nb \n\n\n"]
    for tokenizer in opened, again, mock:
        assert type(tokenizer) is cls
        assert tokenizer(texts).input_ids == list(map(theirs.encode, texts))
        assert (tokenizer.eos_token, tokenizer.eos_token_id, len(tokenizer)) == ("\n\n", 261, 3401)
        assert (tokenizer.bos_token, tokenizer.pad_token_id, tokenizer.unk_token_id) == (END, 0, 0)
        assert tokenizer.padding_side == "left"
        chat = tokenizer.apply_chat_template([{"role": "user", "content": "Hi"}], return_dict=False)
        assert chat == [0, *theirs.encode("User: Hi\n\n")]


def without(name, files):
    return {other: content for other, content in files.items() if other != name}


LAYOUTS = {
    "rwkv5": (rwkv5(), "<s>", 0),
    "the vocabulary alone": ({VOCAB: rwkv7()[VOCAB]}, "<|endoftext|>", 0),
    "no names": (
        {VOCAB: rwkv7()[VOCAB], "tokenizer_config.json": config_of("hf", "RwkvTokenizer")},
        END,
        0,
    ),
    "the older files": (
        rwkv7()
        | {"tokenizer_config.json": config_of("hf", "Rwkv6Tokenizer")}
        | {"special_tokens_map.json": {"bos_token": listed(END), "eos_token": listed("\n\n")}},
        END,
        261,
    ),
    "two vocabularies": (rwkv7() | {"vocab.txt": "b'<s>'\nb'a'"}, END, 261),
    "another tokenizer.json": (
        rwkv7() | {"tokenizer.json": {"model": {"type": "BPE"}, "added_tokens": []}},
        END,
        261,
    ),
    "a BOM": ({n: "\ufeff" + c.decode() for n, c in as_bytes(rwkv7()).items()}, END, 261),
}


@pytest.mark.parametrize(("files", "zero", "eos_id"), LAYOUTS.values(), ids=LAYOUTS)
def test_other_layouts(cls, theirs, tmp_path, files, zero, eos_id):
    tokenizer, text = cls.from_pretrained(write(tmp_path, files)), " a b\n\n你 \n\n"
    assert tokenizer.encode(zero + text) == [0, *theirs.encode(text)]
    assert (tokenizer.bos_token, tokenizer.eos_token_id) == (zero, eos_id)


def test_listed_ids_are_kept(cls, tmp_path):
    ids = {0: END, 3401: "<|im_start|>", 3402: "<｜im end｜>", 3405: "\n\n"}
    added = {i: listed(text) for i, text in ids.items()} | {3406: listed("<think>", special=False)}
    lines = [*LINES, "3401 '<|im_start|>' 12", "3402 '<｜im end｜>' 14", "3403 '<|tool|>' 8"]
    files = rwkv7(lines, added_tokens_decoder=added, additional_special_tokens=["<|tool|>"])
    files |= {"chat_template.jinja": "{{ 1 }}", "additional_chat_templates/tool.jinja": "{{ 2 }}"}
    tokenizer = cls.from_pretrained(write(tmp_path, files), add_bos_token=True)
    found = tokenizer.encode("<|im_start|>.<｜im end｜>.<|tool|>\n\n<think>")
    assert found == [0, 3401, 47, 3402, 47, 3403, 3405, 3406]
    assert tokenizer.decode(found, skip_special_tokens=True) == "..<think>"
    assert tokenizer.eos_token_id == 3405
    assert tokenizer.chat_template == {"default": "{{ 1 }}", "tool": "{{ 2 }}"}


def test_the_wrappers_id_for_a_blank_line_can_be_asked_for(cls, tmp_path):
    blank_line = {3401: AddedToken("\n\n", special=True)}
    tokenizer = cls.from_pretrained(write(tmp_path, rwkv7()), added_tokens_decoder=blank_line)
    assert (tokenizer.encode(f"{END} \n\n"), tokenizer.eos_token_id) == ([0, 33, 3401], 3401)


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        (without(VOCAB, rwkv7()), "needs one vocabulary.*has none"),
        (rwkv5() | {VOCAB: "1 'a' 1"}, f"has {VOCAB}, vocab.txt"),
        (rwkv7(["1 'a' 1", "2 exit() 1"]), "line 2: expected"),
        (rwkv7(added_tokens_decoder={5: listed("<s>")}), "id 5 contradicts"),
    ],
)
def test_faults(cls, tmp_path, files, cause):
    with pytest.raises(ValueError, match=cause):
        cls.from_pretrained(write(tmp_path, files))


def test_as_a_source(cls, command, tmp_path):
    folder = write(tmp_path / "rwkv", rwkv7())
    assert cls.from_other_pretrained(folder, trust_remote_code=True).eos_token_id == 261
    shown = command("show", folder, "a\n\nb", "--json", "--trust-remote-code")
    assert (json.loads(shown.out)["ids"], shown.err) == ([98, 261, 99], "")
    assert command("mock", folder, tmp_path / "mock").code == 0
    assert cls.from_pretrained(tmp_path / "mock").chat_template == TEMPLATE


def test_a_class_of_that_name_without_such_a_vocabulary_is_another_source(cls, tmp_path):
    real.source("wordlevel").backend_tokenizer.save(f"{tmp_path}/tokenizer.json")
    write(tmp_path, {"tokenizer_config.json": {"tokenizer_class": "RwkvTokenizerFast"}})
    with pytest.raises(ValueError, match="is not a greedy tokenizer"):
        cls.from_pretrained(tmp_path)


FROM_THE_HUB = """
import json, os, sys
from transformers import AutoTokenizer
from greedy_tokenizer import GreedyTokenizer, GreedyTokenizerFast
from greedy_tokenizer.cli.app import main
from greedy_tokenizer.publishing import build

build._try_loading = lambda *arguments: None  # it takes seconds
token, cache = sys.argv[1:]
there = {"revision": "other", "subfolder": "inner", "cache_dir": cache}
opened = [
    GreedyTokenizer.from_pretrained("rwkv/world"),
    GreedyTokenizerFast.from_other_pretrained("rwkv/world"),
    GreedyTokenizerFast.from_pretrained("rwkv/private", token=token, **there),
    GreedyTokenizer.from_pretrained("rwkv/private", local_files_only=True, **there),
]
os.environ["HF_TOKEN"] = token
assert main(["publish", "repos.toml", "--force"]) == 0
opened.append(AutoTokenizer.from_pretrained("rwkv/world", trust_remote_code=False))
print(json.dumps([[each.bos_token, each.eos_token_id] for each in opened]))
"""


def test_from_the_hub(tmp_path):
    other = Repo(as_bytes({f"inner/{name}": content for name, content in rwkv5().items()}))
    (tmp_path / "repos.toml").write_text('[[repo]]\nid = "rwkv/world"\nsource = "rwkv/world"')
    with Hub() as hub:
        hub.repos["rwkv/world"] = Repo(as_bytes(rwkv7() | {"model.safetensors": "weights"}))
        hub.repos["rwkv/private"] = Repo(private=True, branches={"other": other, other.sha: other})
        home = {"HF_HOME": tmp_path / "home", "HF_HUB_CACHE": tmp_path / "home/hub"}
        environment = {"HF_ENDPOINT": hub.url, "HF_TOKEN": "", "HF_HUB_DISABLE_XET": 1, **home}
        opened = run_python(FROM_THE_HUB, TOKEN, tmp_path / "cache", cwd=tmp_path, **environment)
        hub.shutdown()
    world, private = [END, 261], ["<s>", 0]
    assert opened == [world, world, private, private, world]
    assert not any("safetensors" in request for request in hub.requests)
    assert not (tmp_path / "home/hub/models--rwkv--private").exists()


@pytest.mark.consumers
def test_the_examples_in_the_docs(command, tmp_path, monkeypatch):
    from transformers import RwkvConfig, RwkvForCausalLM

    monkeypatch.chdir(tmp_path)
    # A folder of that name is taken before the Hub's repo.
    write(tmp_path / "RWKV/RWKV7-Goose-World2.8-0.1B-HF", rwkv7() | {VOCAB: WORLD})
    write(tmp_path, {"data.jsonl": f"{json.dumps({'text': real.text('prose')})}\n" * 3})
    model = RwkvForCausalLM(RwkvConfig(vocab_size=65536, hidden_size=8, num_hidden_layers=2))
    examples = doctest.DocTestParser().get_doctest(PAGE, {"model": model}, "rwkv.md", None, 0)
    failed, attempted = doctest.DocTestRunner().run(examples)
    assert attempted
    assert not failed
    encoded, exported = (
        command(*line.split()) for line in re.findall("\ngreedy-tokenizer (.+)", PAGE)
    )
    assert "--magic_prime" in encoded.out.splitlines()[-1]
    assert exported.code == 0
