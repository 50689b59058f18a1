import json
from importlib.util import find_spec

import pytest

from tests.conftest import _skip_except_in_ci


@pytest.fixture(scope="session")
def tune_extra():
    if not all(map(find_spec, ("peft", "torch", "transformers"))):
        _skip_except_in_ci("The tune extra is not installed.")


@pytest.fixture(scope="session")
def published(tune_extra):
    """SmolLM2-135M's own files, fetched as `chainring tune train` does it."""
    from engine.errors import ChainringError
    from engine.tuning.training.base import find_base

    try:
        base = find_base("smollm2-135m")
        base.get_weights(size=0)
    except ChainringError as error:
        _skip_except_in_ci(str(error))
    return base.publication


@pytest.fixture(scope="session")
def tiny_llama(published, tmp_path_factory):
    """Random weights in the shape of Llama 3.1: its rope scaling, kind of tokenizer and turns, and several shards."""
    import torch
    from transformers import LlamaConfig, LlamaForCausalLM

    folder = tmp_path_factory.mktemp("models") / "Tiny Llama"
    tokenizer = json.loads(json.dumps(published.tokenizer))
    known = len(tokenizer["model"]["vocab"])
    special = ["<|begin_of_text|>", "<|start_header_id|>", "<|end_header_id|>", "<|eom_id|>", "<|eot_id|>"]
    sample = tokenizer["added_tokens"][0]
    tokenizer["added_tokens"] += [sample | {"id": known + n, "content": text} for n, text in enumerate(special)]
    words = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s+"
    tokenizer["pre_tokenizer"]["pretokenizers"][0] = {"type": "Split", "pattern": {"Regex": words}}
    rope = {"factor": 8.0, "low_freq_factor": 1.0, "high_freq_factor": 4.0, "original_max_position_embeddings": 64}
    config = LlamaConfig(
        vocab_size=known + 8,
        hidden_size=64,
        intermediate_size=128,
        num_hidden_layers=3,
        num_attention_heads=4,
        num_key_value_heads=2,
        head_dim=32,
        max_position_embeddings=512,
        rope_parameters={"rope_type": "llama3", "rope_theta": 500.0, **rope},
        initializer_range=0.2,
        bos_token_id=known,
        eos_token_id=[known + 3, known + 4],
    )
    torch.manual_seed(0)
    LlamaForCausalLM(config).bfloat16().save_pretrained(folder, max_shard_size="7MB")
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    (folder / "tokenizer_config.json").write_text(json.dumps({"eos_token": "<|eot_id|>"}))
    (folder / "chat_template.jinja").write_text("Meta's template, with <|start_header_id|>, is never used.")
    return folder


@pytest.fixture
def write_chats(tmp_path):
    """Each chat is a list of (role, content) or of whole messages."""

    def write(*chats):
        path = tmp_path / "chats.jsonl"
        as_messages = ([m if isinstance(m, dict) else {"role": m[0], "content": m[1]} for m in chat] for chat in chats)
        path.write_text("".join(json.dumps({"messages": messages}) + "\n" for messages in as_messages))
        return path

    return write
