"""The masked losses of Fabbri et al.'s Eq. 1 and 2, and those of the person branch."""

import torch
from torch import Tensor

from passerby.detection.fields import OFFSETS, WHOLE_BOX
from passerby.training.network import Prediction

# Joints pull on the shared features harder than boxes, since they are slower to learn.
SCALES = {
    "heat": 0.2,
    "limbs": 0.05,
    "drafts": 0.04,
    "centre": 1.5,
    "visible": 6.0,
    "whole": 4.0,
    "offsets": 2.0,
    "motion": 0.4,
}


def losses(predicted: Prediction, targets: list[Tensor], weights: list[Tensor]) -> Tensor:
    """The scaled terms per crop, in the order of SCALES."""
    heat, limbs, centre, body, motion = (field.float() for field in targets)
    heat_mask, limb_mask, centre_mask, body_mask, motion_mask = (field.float() for field in weights)
    coarse_heat, coarse_mask = heat.unflatten(1, (-1, 4)).amax(2), heat_mask[:, ::4]
    drafts = heat.new_zeros(())
    for draft_heat, draft_limbs in zip(predicted.drafts[::2], predicted.drafts[1::2], strict=True):
        drafts = (
            drafts
            + 2 * _heat_squares(draft_heat, coarse_heat, coarse_mask)
            + _squares(draft_limbs, limbs, limb_mask)
        )
    body_errors = (predicted.body.float() - body).abs() * body_mask
    terms = {
        "heat": _heat_squares(predicted.heat, heat, heat_mask),
        "limbs": _squares(predicted.limbs, limbs, limb_mask),
        "drafts": drafts,
        "centre": _heat_squares(predicted.centre, centre, centre_mask),
        "visible": body_errors[:, :WHOLE_BOX].sum(),
        "whole": body_errors[:, WHOLE_BOX:OFFSETS].sum(),
        "offsets": body_errors[:, OFFSETS:].sum(),
        "motion": ((predicted.motion.float() - motion).abs() * motion_mask).sum(),
    }
    return torch.stack([scale * terms[name] for name, scale in SCALES.items()]) / len(heat)


def _squares(predicted: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    return (mask * (predicted.float() - target) ** 2).sum()


def _heat_squares(logits: Tensor, target: Tensor, mask: Tensor) -> Tensor:
    """Eq. 1's squares of the probabilities, with cross-entropy's slope, which a sigmoid does not flatten."""
    logits = logits.float()
    errors = logits.detach().sigmoid() - target
    return (mask * errors * (errors + (logits - logits.detach()))).sum()
