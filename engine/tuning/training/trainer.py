"""The training loop: LoRA with peft, on the assistant's tokens only."""

import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import islice
from pathlib import Path

import peft
import psutil
import torch
import transformers
from peft.helpers import disable_input_dtype_casting
from safetensors import SafetensorError

from engine.backends.llama.cores import usable_cores
from engine.errors import ChainringError, Stopped
from engine.stop import StopToken
from engine.tuning.training.attention import BY_BRANCH, Branches
from engine.tuning.training.frozen import use_8_bits
from engine.tuning.training.heap import Heap
from engine.tuning.training.memory import Device, Plan
from engine.tuning.training.packing import STOPPING_WEIGHT, Example, Pack, pack
from engine.tuning.training.recipe import Recipe, Standing
from engine.tuning.training.steps import endless_steps

SAVE_EVERY = 60.0  # seconds
_MATRICES = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]


def best_device() -> Device:
    if torch.cuda.is_available():
        has_bfloat16 = torch.cuda.is_bf16_supported(including_emulation=False)
        return Device("cuda", torch.cuda.get_device_name(), torch.cuda.mem_get_info()[0], has_bfloat16)
    free = psutil.virtual_memory().available
    if torch.backends.mps.is_available():
        has_bfloat16 = torch.backends.mps.is_macos_or_newer(14, 0)
        return Device("mps", "the Apple GPU", min(free, torch.mps.recommended_max_memory()), has_bfloat16)
    has = torch.cpu.get_capabilities().get
    has_bfloat16 = any(map(has, ("avx512_bf16", "amx_bf16", "bf16")))  # emulated, it is far slower than float32
    return Device("cpu", "the CPU", free, has_bfloat16, bool(has("avx512_vnni")))


class Trainer:
    def __init__(self, weights: Path, recipe: Recipe, plan: Plan, checkpoint: Path) -> None:
        """Goes on from `checkpoint` if there is one."""
        self._recipe, self._checkpoint, self._device = recipe, checkpoint, plan.device.name
        self._dtype = torch.bfloat16 if plan.device.has_bfloat16 else torch.float32
        # Attention makes many numbers near zero, which are slow. Threads inherit the setting, so it comes first.
        torch.set_flush_denormal(True)
        torch.set_num_threads(min(usable_cores(), torch.get_num_threads(), int(os.getenv("OMP_THREAD_LIMIT") or 1024)))
        torch.manual_seed(0)
        self.model = self._adapted(weights, plan.recompute)
        self._spread = self.model.get_decoder().layers[-1].mlp.up_proj.weight.float().std().item()
        if plan.device.has_bfloat16 and plan.device.has_vnni:
            use_8_bits(self.model.get_decoder())
        self._heap = Heap(plan) if self._device == "cpu" else None
        self._learnt = {name: value for name, value in self.model.named_parameters() if value.requires_grad}
        self._optimiser = torch.optim.AdamW(self._learnt.values(), betas=(0.9, 0.99), weight_decay=0, fused=True)
        self.standing = Standing()
        if checkpoint.exists():
            saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
            self.model.load_state_dict(saved["adapter"], strict=False)
            self._optimiser.load_state_dict(saved["optimiser"])
            self.standing = Standing(**saved["standing"])

    def train(self, examples: Sequence[Example], stop: StopToken, report: Callable[[Standing], object]) -> None:
        recipe, standing = self._recipe, self.standing
        wanted = math.ceil(recipe.epochs * len(examples))
        coming = islice(endless_steps(examples, recipe.batch), standing.steps, None)
        saved_at, half_applied = standing.seconds, False
        try:
            while standing.share < 1:
                stop.raise_if_stopped()
                started, batch = time.monotonic(), next(coming)[: wanted - standing.examples]
                loss = self._find_gradients(pack(batch))
                half_applied = True
                self._apply_gradients()
                standing.advance(len(batch), sum(len(e[-1].tokens) for e in batch), time.monotonic() - started, loss)
                spent = standing.seconds / 60 / (recipe.minutes or math.inf)
                standing.share = min(max(standing.examples / wanted, spent), 1)
                half_applied = False
                if self._heap:
                    self._heap.hold_to_limit()
                if standing.seconds - saved_at >= SAVE_EVERY:
                    self._save()
                    saved_at = standing.seconds
                report(standing)
        except (KeyboardInterrupt, Stopped):
            if not half_applied:
                self._save()
            raise

    def save_adapter(self, folder: Path) -> None:
        with _replacing(folder) as draft:
            self.model.save_pretrained(str(draft), save_embedding_layers=False)

    def loss(self, packed: Pack) -> torch.Tensor:
        tokens, positions, scored, targets, weights = (
            torch.tensor(numbers, device=self._device)
            for numbers in (packed.tokens, packed.positions, packed.scored, packed.targets, packed.weights)
        )
        with torch.autocast(self._device, torch.bfloat16, enabled=self._dtype == torch.bfloat16):
            logits = self.model(
                input_ids=tokens[None],
                position_ids=positions[None],
                branches=Branches(packed.branches, self._device, self._dtype),
                logits_to_keep=scored,
                use_cache=False,
            ).logits[0]
        log_odds = logits.float().log_softmax(-1)
        total = weights @ torch.nn.functional.nll_loss(log_odds, targets, reduction="none")
        if packed.shunned:  # not to call is one decision, whichever word comes first
            places, openings = torch.tensor(packed.shunned, device=self._device).T
            in_words = log_odds[places].scatter(1, openings[:, None], -torch.inf).logsumexp(1)
            total = total - STOPPING_WEIGHT * in_words.sum()
        return total / weights.sum()

    def _adapted(self, weights: Path, recompute: bool) -> peft.PeftModel:
        transformers.logging.disable_progress_bar()
        try:
            model = transformers.LlamaForCausalLM.from_pretrained(
                weights, dtype=self._dtype, device_map=self._device, attn_implementation=BY_BRANCH, use_safetensors=True
            )
        except (OSError, SafetensorError) as error:
            raise ChainringError(f"Could not load the weights in {weights}: {error}. Download them again.") from error
        rank, layers = self._recipe.rank, list(self._recipe.adapted(model.config.num_hidden_layers))
        lora = peft.LoraConfig(r=rank, lora_alpha=2 * rank, target_modules=_MATRICES, layers_to_transform=layers)
        adapted = peft.get_peft_model(model, lora)
        if recompute:
            model.activation_checkpointing_enable()
            model.disable_input_require_grads()  # which would take the backward pass below the adapted layers
        return adapted.train()

    def _find_gradients(self, packed: Pack) -> float:
        self._optimiser.zero_grad()
        try:
            # The adapter is kept in 32 bits. peft would widen its inputs to match, only for autocast to narrow them.
            with disable_input_dtype_casting(self.model):
                loss = self.loss(packed)
                loss.backward()
        except torch.OutOfMemoryError as error:
            raise ChainringError("The GPU ran out of memory. Close other programs, or lower --batch.") from error
        if not math.isfinite(torch.nn.utils.clip_grad_norm_(self._learnt.values(), 1.0)):
            raise ChainringError("The training diverged. Start again with a lower --learning-rate.")
        return float(loss.detach())

    def _apply_gradients(self) -> None:
        for group in self._optimiser.param_groups:
            group["lr"] = self._recipe.rate_at(self.standing.share, self._spread)
        self._optimiser.step()

    def _save(self) -> None:
        state = {"adapter": self._learnt, "optimiser": self._optimiser.state_dict(), "standing": asdict(self.standing)}
        with _replacing(self._checkpoint) as draft, draft.open("wb") as file:
            torch.save(state, file)
            file.flush()
            os.fsync(file.fileno())


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    """Lends a draft, which takes the target's place once it is whole."""
    draft = target.with_name(f"{target.name}.new")
    try:
        yield draft
        draft.replace(target)
    except (OSError, RuntimeError, SafetensorError) as error:  # each library has its own for a full disk
        raise ChainringError(
            f"Could not write {target}. Check that the disk has room, and run the same command to resume."
        ) from error
