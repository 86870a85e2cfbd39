"""Small tokenizers to export, and the runtimes that read the results."""

import json
import os
import subprocess
from dataclasses import replace

import real
from reference import BYTE_TOKENS

from greedy_tokenizer import GreedyTokenizerFast
from greedy_tokenizer.exporting.job import ExportJob
from greedy_tokenizer.exporting.run import export_to

AWKWARD = "\\n \\x41 'a\" \r\n\x00\x7f\x85\ufeff ΟΔΟΣ 𠀀a ٣½ [PAD7] </s> $& a\u200db  🦩\u3000"
# Ids: the end of a text, the bytes from 1, then the words from 257.
WORDS = ["ab", "abc", "", "ab", "a", " \n", "\n\n", "你好", "\\n", "</s>", "[PAD]", ".<", "'a\""]

_IN_NODE = """
const { Tokenizer } = require("@huggingface/tokenizers");
const read = (path) => JSON.parse(require("fs").readFileSync(path, "utf8"));
const files = ["tokenizer.json", "tokenizer_config.json"];
const tokenizer = new Tokenizer(...files.map((name) => read(`${process.argv[1]}/${name}`)));
const rows = read(0).map(([text, text_pair]) => tokenizer.encode(text, { text_pair }).ids);
console.log(JSON.stringify(rows.map((ids) => [ids, ids.length ? tokenizer.decode(ids) : ""])));
"""


def texts():
    return [*real.samples(2), AWKWARD, "abcab a \n\n.<x"]


def tiny(words=WORDS, **settings):
    settings = {"eos_token": "<end>", **settings}
    return GreedyTokenizerFast(vocab=["<end>", *BYTE_TOKENS, *words], **settings)


def edited(tokenizer, **parts):
    return GreedyTokenizerFast(vocab=replace(tokenizer.engine.definition, **parts))


def export(tokenizer, out, target, **options):
    """Gives the notes."""
    job = ExportJob(tokenizer, target, **options)
    export_to(out, job)
    return job.notes


def _output(*command, stdin):
    child = subprocess.run(command, input=stdin.encode(), capture_output=True, timeout=120)
    assert child.returncode == 0, child.stderr[-2000:]
    return json.loads(child.stdout)


def in_llama_cpp(path, text):
    options = "--ids", "--stdin", "--no-escape", "--log-disable"
    return _output(os.environ["LLAMA_TOKENIZE"], "-m", path, *options, stdin=text)


def in_node(folder, rows):
    """The ids of each text or pair, and their decoding."""
    return _output(os.environ["NODE"], "-e", _IN_NODE, folder, stdin=json.dumps(rows))
