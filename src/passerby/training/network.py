"""THOPA-net (Fabbri et al. 2018, section 4) on a mobile backbone, with a fifth branch for whole people."""

from dataclasses import dataclass
from statistics import fmean
from typing import Any, NamedTuple

import timm
import torch
from torch import Tensor, nn

from passerby.detection.fields import (
    BODY_CHANNELS,
    HEAT_CHANNELS,
    LIMB_CHANNELS,
    MEMORY_CHANNELS,
    MOTION_CHANNELS,
)
from passerby.errors import PasserbyError
from passerby.training.layers import Bottleneck, conv, doubled, head

FINE, COARSE, WIDE = 64, 128, 96  # channels at stride 8, at stride 16, and before the last heads
RARELY = -6.0  # the logit that heatmaps start from


@dataclass(frozen=True)
class Architecture:
    """`backbone` is a timm model with features at strides 8, 16 and 32; the paper's is `vgg19`."""

    backbone: str = "mobilenetv4_conv_small.e2400_r224_in1k"
    stages: int = 2


class Prediction(NamedTuple):
    """Batches of `Fields`, with heatmaps as logits, and what only training or video needs."""

    heat: Tensor  # at stride 8, with the four finer cells of each on the channels
    limbs: Tensor
    centre: Tensor
    body: Tensor
    motion: Tensor
    drafts: list[Tensor]  # the heatmaps and limbs of each earlier stage, at stride 8
    memory: Tensor | None  # what the time linker needs of this frame later


class Pyramid(nn.Module):
    """The backbone's features, merged into a fine and a coarse map."""

    def __init__(self, backbone: str, pretrained: bool) -> None:
        super().__init__()
        network: Any = timm.create_model(
            backbone, pretrained=pretrained, features_only=True, out_indices=(-3, -2, -1)
        )
        self.backbone, features = network, network.feature_info
        if features.reduction() != [8, 16, 32]:
            raise PasserbyError(f"the backbone {backbone} does not end with strides 8, 16 and 32")
        widths = features.channels()
        self._last_fine_layer = features.module_name()[0].replace(".", "_")
        if backbone.startswith("mobilenet"):
            # Their last block only widens the features for a classifier.
            blocks = network.blocks
            widths[-1], blocks[-1] = blocks[-1][0].conv.in_channels, nn.Identity()
        self.from8 = conv(widths[0], FINE, relu=False)
        self.from16 = conv(widths[1], COARSE, relu=False)
        self.from32 = conv(widths[2], COARSE, relu=False)

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        at8, at16, at32 = self.backbone(pixels)
        return self.from8(at8), self.from16(at16) + doubled(self.from32(at32))

    def fine(self, pixels: Tensor) -> Tensor:
        """The first of `forward`'s maps alone, at under half the cost."""
        for name, layer in self.backbone.named_children():
            inner = (
                [(f"blocks_{k}", block) for k, block in layer.named_children()] if name == "blocks" else []
            )
            for step_name, step in inner or [(name, layer)]:
                pixels = step(pixels)
                if step_name == self._last_fine_layer:
                    return self.from8(pixels)
        raise PasserbyError("the backbone's layers do not run one after another; choose another")


class TimeLinker(nn.Module):
    """Section 4.2: 3D convolutions and max pooling over time, as a residual that starts at zero.

    A 3D convolution two frames deep is written as a 2D one over stacked pairs, which runtimes run faster.
    """

    def __init__(self) -> None:
        super().__init__()
        self.remember = conv(FINE, MEMORY_CHANNELS)
        self.pairs = conv(2 * MEMORY_CHANNELS, MEMORY_CHANNELS, 3)
        self.halves = conv(2 * MEMORY_CHANNELS, 2 * MEMORY_CHANNELS, 3)
        self.residual = head(2 * MEMORY_CHANNELS, FINE)

    def forward(self, memory: Tensor, past: Tensor) -> Tensor:
        """`past` holds the memories of the 7 frames before, newest first, stacked on the channels."""
        pairs = [self.pairs(pair) for pair in torch.cat([memory, past], 1).split(2 * MEMORY_CHANNELS, 1)]
        halves = [torch.maximum(pairs[0], pairs[1]), torch.maximum(pairs[2], pairs[3])]
        return self.residual(self.halves(torch.cat(halves, 1)))


class Stage(nn.Module):
    """Gathers context on the coarse map and hands it to the fine one; `refine` makes the joints' features."""

    def __init__(self, outputs: int) -> None:
        super().__init__()
        self.down = nn.Sequential(nn.Conv2d(FINE, COARSE, 2, 2, bias=False), nn.BatchNorm2d(COARSE))
        self.context = nn.Sequential(Bottleneck(COARSE, 2), Bottleneck(COARSE, 2))
        self.up = conv(COARSE, FINE, relu=False)
        self.refine = conv(FINE, outputs, 3)

    def forward(self, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor]:
        coarse = self.context(coarse + self.down(fine))
        return fine + doubled(self.up(coarse)), coarse


class DraftStage(nn.Module):
    """A stage before the last. Its predictions are supervised too, and join the features of the next."""

    def __init__(self) -> None:
        super().__init__()
        self.stage = Stage(FINE)
        self.heat = head(FINE, HEAT_CHANNELS, RARELY)
        self.limbs = head(FINE, LIMB_CHANNELS)
        # The predictions are linear in these features, so passing the features on passes them on.
        self.onward = conv(FINE, FINE, relu=False)

    def forward(self, fine: Tensor, coarse: Tensor) -> tuple[Tensor, Tensor, list[Tensor]]:
        fine, coarse = self.stage(fine, coarse)
        features = self.stage.refine(fine)
        return fine + self.onward(features), coarse, [self.heat(features), self.limbs(features)]


def _spare_second_half(weight: Tensor) -> None:
    assert weight.grad is not None
    weight.grad[len(weight) // 2 :] = 0


class Network(nn.Module):
    def __init__(self, architecture: Architecture, *, pretrained: bool = False) -> None:
        super().__init__()
        self.architecture = architecture
        self.pyramid = Pyramid(architecture.backbone, pretrained)
        record: Any = self.pyramid.backbone.pretrained_cfg
        # One figure for all three colours: scaling each on its own costs a third of the whole network.
        self.mean, self.deviation = (float(round(255 * fmean(record[key]))) for key in ("mean", "std"))
        self.drafts = nn.ModuleList(DraftStage() for _ in range(architecture.stages - 1))
        self.last = Stage(WIDE)
        self.heat = head(WIDE, 4 * HEAT_CHANNELS, RARELY)
        self.limbs = head(WIDE, LIMB_CHANNELS)
        self.person = nn.Sequential(Bottleneck(FINE, 2), conv(FINE, WIDE))
        self.centre = head(WIDE, 1, RARELY)
        self.visible_box = head(WIDE, 4)
        self.beyond = head(WIDE, 4)  # what the whole body adds to the visible box
        self.offsets = head(WIDE, BODY_CHANNELS - 8)
        self.linker = TimeLinker()
        self.motion = head(WIDE, MOTION_CHANNELS)

    def forward(self, images: Tensor, past: Tensor | None = None, linked: Tensor | float = 1.0) -> Prediction:
        """`images` is (batch, height, width, 3) RGB bytes. They are photos unless `linked` to a `past`."""
        fine, coarse = self.pyramid(self._normalised(images))
        memory = None if past is None else self.linker.remember(fine)
        drafts = []
        for draft in self.drafts:
            fine, coarse, predicted = draft(fine, coarse)
            drafts += predicted
        fine, _ = self.last(fine, coarse)
        # Time serves the joints alone. It made the person branch no better on real video.
        person = self.person(fine)
        if past is not None:
            fine = fine + self.linker(memory, past) * linked
        features = self.last.refine(fine)
        visible = self.visible_box(person)
        return Prediction(
            heat=self.heat(features),
            limbs=self.limbs(features),
            centre=self.centre(person),
            body=torch.cat([visible, visible + self.beyond(person), self.offsets(person)], 1),
            motion=self.motion(features),
            drafts=drafts,
            memory=memory,
        )

    def recall(self, frames: Tensor) -> Tensor:
        """The `past` of (batch, 7, height, width, 3) earlier frames. No gradient reaches the backbone."""
        with torch.no_grad():
            fine = self.pyramid.fine(self._normalised(frames.flatten(0, 1)))
        memories = self.linker.remember(fine)
        return memories.reshape(len(frames), -1, *memories.shape[2:])

    def _normalised(self, images: Tensor) -> Tensor:
        return (images.permute(0, 3, 1, 2).float() - self.mean) / self.deviation

    def freeze_occlusion(self) -> None:
        """Stop training the layers that give the occluded heatmaps: the second half of every heat head."""
        for layer in (self.heat, *(draft.get_submodule("heat") for draft in self.drafts)):
            for weight in layer.parameters():
                weight.register_post_accumulate_grad_hook(_spare_second_half)

    def freeze_stem(self) -> None:
        """Stop training the layers finer than stride 8: they cost the most and have the least to learn."""
        fine_layers: list[nn.Module] = []

        def note(layer: nn.Module, _: object, output: Tensor) -> None:
            if output.shape[-1] > 8:
                fine_layers.append(layer)

        layers = [m for m in self.pyramid.backbone.modules() if isinstance(m, nn.Conv2d | nn.BatchNorm2d)]
        hooks = [layer.register_forward_hook(note) for layer in layers]
        self.eval()(torch.zeros(1, 64, 64, 3, device=self.heat.weight.device))
        self.train()
        for hook in hooks:
            hook.remove()
        for layer in fine_layers:
            layer.requires_grad_(False).eval()
