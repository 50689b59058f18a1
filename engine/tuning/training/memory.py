"""Whether a run fits in memory, worked out from the model's description before any weights are downloaded."""

from dataclasses import dataclass

from engine.errors import ChainringError
from engine.models.progress import format_size
from engine.models.publication import Publication
from engine.tuning.training.recipe import Recipe

_LIBRARIES = 1_000_000_000  # PyTorch's code, kernels and working space
_SLACK = 1.5  # the allocator holds more than is in use, since no two steps have the same shapes


@dataclass(frozen=True)
class Device:
    name: str  # as PyTorch calls it
    title: str
    free_memory: int
    has_bfloat16: bool
    has_vnni: bool = False  # a CPU's fast products of 8-bit numbers


@dataclass(frozen=True)
class Plan:
    device: Device
    memory: int
    recompute: bool  # each layer's activations are made again for the backward pass: a third slower, far smaller

    def __str__(self) -> str:
        return (
            f"Training on {self.device.title} in {'bfloat16' if self.device.has_bfloat16 else 'float32'} needs about "
            f"{format_size(self.memory)} of memory, and {format_size(self.device.free_memory)} is free."
        )


def parameter_count(model: Publication) -> int:
    config = model.config
    tables = (1 if config.get("tie_word_embeddings") else 2) * config["vocab_size"] * config["hidden_size"]
    return int(tables + config["num_hidden_layers"] * sum(rows * columns for rows, columns in _matrices(model)))


def plan_memory(model: Publication, recipe: Recipe, device: Device, tokens: list[int], taught: list[int]) -> Plan:
    """`tokens` has each example's length, and `taught` that of its replies. Plans for the largest step."""
    config = model.config
    number = 2 if device.has_bfloat16 else 4  # bytes
    layers = len(recipe.adapted(config["num_hidden_layers"]))
    step = max(min(recipe.batch, sum(tokens)), *tokens)
    layer = number * step * (10 * config["hidden_size"] + 4 * config["intermediate_size"])
    if device.name == "cpu" and device.has_bfloat16:  # attention keeps its weights
        layer += number * config["num_attention_heads"] * step * max(tokens)
    adapter = 16 * layers * recipe.rank * sum(map(sum, _matrices(model)))  # with gradients and Adam's two moments
    logits = 12 * max(min(recipe.batch, sum(taught)), *taught) * config["vocab_size"]
    fixed = _LIBRARIES + number * parameter_count(model) + adapter + logits
    layer_inputs = number * step * config["hidden_size"] * layers
    for recompute, activations in ((False, layers * layer), (True, layer_inputs + 2 * layer)):
        plan = Plan(device, int(fixed + _SLACK * activations), recompute)
        if plan.memory <= device.free_memory:
            return plan
    could_fit = _LIBRARIES + number * parameter_count(model) < device.free_memory
    advice = "Try --batch 512, shorter examples or a smaller model" if could_fit else "Choose a smaller model"
    raise ChainringError(f"There is too little memory. {plan} {advice}, or close other programs.")


def _matrices(model: Publication) -> list[tuple[int, int]]:
    """The shapes of one layer's."""
    config, width = model.config, model.config["hidden_size"]
    queries, keys = (config[heads] * model.head_size for heads in ("num_attention_heads", "num_key_value_heads"))
    return [(width, queries)] * 2 + [(width, keys)] * 2 + [(width, config["intermediate_size"])] * 3
