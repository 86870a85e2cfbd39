"""Chat templates in the shapes that public models use, each with the special tokens it needs."""

from typing import NamedTuple


class Shape(NamedTuple):
    template: str
    special: list


def _each_message(text, prompt="", first=""):
    loop = "{% for m in messages %}{{ " + text + " }}{% endfor %}"
    return first + loop + "{% if add_generation_prompt %}{{ " + repr(prompt) + " }}{% endif %}"


_NO_SYSTEM = "{% if messages[0].role == 'system' %}{{ raise_exception('no system') }}{% endif %}"

SHAPES = {
    "chatml": Shape(
        _each_message(
            r"'<|im_start|>' + m.role + '\n' + m.content + '<|im_end|>\n'",
            "<|im_start|>assistant\n",
        ),
        ["<|im_start|>", "<|im_end|>"],
    ),
    "llama3": Shape(
        _each_message(
            r"'<|start_header_id|>' + m.role + '<|end_header_id|>\n\n' + m.content + '<|eot_id|>'",
            "<|start_header_id|>assistant<|end_header_id|>\n\n",
        ),
        ["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"],
    ),
    "gemma": Shape(
        _each_message(
            r"'<start_of_turn>' + ('model' if m.role == 'assistant' else m.role) + '\n'"
            r" + m.content + '<end_of_turn>\n'",
            "<start_of_turn>model\n",
            _NO_SYSTEM,
        ),
        ["<start_of_turn>", "<end_of_turn>"],
    ),
    "mistral": Shape(
        _each_message(
            "'[INST] ' + m.content + ' [/INST]' if m.role == 'user' else ' ' + m.content + '</s>'",
            first=_NO_SYSTEM + "<s>",
        ),
        ["<s>", "</s>"],
    ),
    "plain": Shape(
        _each_message(r"m.role | capitalize + ': ' + m.content + '\n'", "Assistant:"), []
    ),
}
