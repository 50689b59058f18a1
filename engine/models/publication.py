"""A model as its publisher describes it, in the small files beside its safetensors."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from engine.errors import ChainringError
from engine.jsonfile import read_json

_SHARDS = "model.safetensors.index.json"


@dataclass(frozen=True)
class Publication:
    folder: Path

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_json(self.folder / "config.json")

    @cached_property
    def tokenizer(self) -> dict[str, Any]:
        return read_json(self.folder / "tokenizer.json")

    @cached_property
    def tokenizer_config(self) -> dict[str, Any]:
        return read_json(self.folder / "tokenizer_config.json")

    @property
    def weight_files(self) -> list[Path]:
        shards = read_json(self.folder / _SHARDS).get("weight_map", {}).values()
        return [self.folder / name for name in sorted(set(shards)) or ["model.safetensors"]]

    @property
    def template(self) -> str:
        apart = self.folder / "chat_template.jinja"
        template = apart.read_text("utf-8") if apart.is_file() else self.tokenizer_config.get("chat_template") or ""
        if isinstance(template, list):
            return next((str(named["template"]) for named in template if named["name"] == "default"), "")
        return template

    @property
    def end_token(self) -> str:
        token = self.tokenizer_config["eos_token"]
        return str(token["content"] if isinstance(token, dict) else token)

    @property
    def splitting(self) -> str:
        """llama.cpp's name for the way text is cut before it is tokenised; empty for a way that we do not know."""
        match (self.tokenizer.get("pre_tokenizer") or {}).get("pretokenizers"):
            case [{"type": "Digits", "individual_digits": True}, {"type": "ByteLevel"}]:
                return "smollm"
            case [{"type": "Split", "pattern": {"Regex": pattern}}, {"type": "ByteLevel"}] if r"\p{N}{1,3}" in pattern:
                return "llama-bpe"
        return ""

    @property
    def head_size(self) -> int:
        return int(self.config.get("head_dim") or self.config["hidden_size"] // self.config["num_attention_heads"])

    @property
    def rope(self) -> dict[str, Any]:
        """Transformers 5 keeps in one table what earlier releases kept in two keys."""
        table = self.config.get("rope_parameters") or self.config.get("rope_scaling") or {}
        return {"rope_theta": self.config.get("rope_theta", 10_000), "rope_type": table.get("type", "default"), **table}

    def require_convertible(self, name: str) -> None:
        if not (self.config and self.tokenizer and self.tokenizer_config):
            raise ChainringError(
                f"{name} lacks config.json, tokenizer.json or tokenizer_config.json. "
                "Name a model in the form that Transformers saves; a GGUF cannot be trained."
            )
        known = self.config.get("model_type") == "llama" and self.rope["rope_type"] in ("default", "llama3")
        if not (known and self.splitting) or self.config.get("quantization_config"):
            raise ChainringError(
                f"Chainring cannot make a GGUF of {name}. Choose an unquantised Llama 3 or SmolLM2 model."
            )
        if not self.template:
            raise ChainringError(f"{name} has no chat template. Choose the Instruct version of the model.")
