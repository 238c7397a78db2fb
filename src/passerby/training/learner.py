"""One step of learning: the gradient, the optimisers, and the running average of the weights."""

import copy
from typing import Any

import torch
from torch import Tensor, nn

from passerby.training.crops import Batch
from passerby.training.depthwise import use_quick_depthwise
from passerby.training.loss import losses
from passerby.training.network import Network
from passerby.training.team import Team

RATE = 1.6e-3
BACKBONE_SHARE = 0.5  # of the rate, since the backbone starts out knowing much
WARM_UP_STEPS = 150  # the optimisers' state is not stored, so every run warms up
AVERAGED_STEPS = 1200
WEIGHT_DECAY = 0.04


class Learner:
    """Trains `network` in place. The weights worth keeping are those of `average`."""

    def __init__(self, network: Network, team: Team, *, compiled: bool) -> None:
        self.team = team
        self.device = device = team.device
        self.average = copy.deepcopy(network).to(device).eval()
        self.network = network.to(device).to(memory_format=torch.channels_last)
        self.network.freeze_stem()
        use_quick_depthwise(self.network)
        own = set(self.network.linker.modules())
        self._shared_norms = [
            layer
            for layer in self.network.modules()
            if isinstance(layer, nn.BatchNorm2d) and layer.training and layer not in own
        ]
        self.steps = 0
        self._losses = self._forward
        if compiled:
            options: dict[str, Any] = {"size_asserts": False, "alignment_asserts": False}
            self._losses = torch.compile(self._forward, dynamic=False, options=options)
        self._bfloat = (
            torch.cuda.is_bf16_supported() if device.type == "cuda" else torch.cpu._is_avx512_bf16_supported()
        )
        ours, averaged = self.network.state_dict(), self.average.state_dict()
        names = [name for name, tensor in ours.items() if tensor.is_floating_point()]
        self._ours, self._averaged = [ours[n] for n in names], [averaged[n] for n in names]

        # Muon learns the layers that mix channels, and takes them as matrices; Adam learns the rest.
        mixers = {
            layer.weight
            for layer in self.network.modules()
            if isinstance(layer, nn.Conv2d) and layer.groups == 1 and layer.bias is None
        }
        backbone = set(self.network.pyramid.backbone.parameters())
        learned = [weight for weight in self.network.parameters() if weight.requires_grad]
        self._matrices = {w: w.detach().permute(0, 2, 3, 1).view(len(w), -1) for w in learned if w in mixers}

        def groups(weights: list[nn.Parameter]) -> list[dict]:
            return [
                {
                    "params": [self._matrices.get(w, w) for w in weights if (w in backbone) == inside],
                    "share": share,
                }
                for inside, share in ((True, BACKBONE_SHARE), (False, 1.0))
            ]

        self._optimisers = [
            torch.optim.Muon(
                groups(list(self._matrices)), weight_decay=WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(
                groups([w for w in learned if w not in mixers]),
                betas=(0.9, 0.99),
                weight_decay=0.0,
                foreach=True,
            ),
        ]

    def step(self, batch: Batch, rate: float = 1.0) -> Tensor:
        """Learn from a batch at `rate` times the usual rate, and return the terms of its loss."""
        self.steps += 1
        clips = batch[0].to(self.device, non_blocking=True)
        targets, weights = (
            [field.to(self.device, non_blocking=True) for field in part] for part in batch[1:]
        )
        # Clips are normalised as they will be in use. By their own statistics, any steady offset from the
        # time linker would vanish in training, and only there.
        for layer in self._shared_norms:
            layer.train(clips.shape[1] == 1)
        terms = self._losses(clips, targets, weights)
        self.network.zero_grad()
        terms.sum().backward()
        self.team.average([weight.grad for weight in self.network.parameters() if weight.grad is not None])
        for weight, matrix in self._matrices.items():
            matrix.grad = (
                None if weight.grad is None else weight.grad.permute(0, 2, 3, 1).reshape(matrix.shape)
            )
        for optimiser in self._optimisers:
            for group in optimiser.param_groups:
                group["lr"] = RATE * rate * group["share"] * min(1.0, self.steps / WARM_UP_STEPS)
            optimiser.step()
        torch._foreach_lerp_(self._averaged, self._ours, 1 / min(AVERAGED_STEPS, 1 + self.steps / 4))
        return terms.detach()

    def _forward(self, clips: Tensor, targets: list[Tensor], weights: list[Tensor]) -> Tensor:
        with torch.autocast(self.device.type, torch.bfloat16, enabled=self._bfloat):
            past = self.network.recall(clips[:, 1:]) if clips.shape[1] > 1 else None
            predicted = self.network(clips[:, 0], past)
        return losses(predicted, targets, weights)
