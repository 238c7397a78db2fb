"""A quicker gradient for depthwise convolutions on the CPU, where torch's takes over half of a step."""

from typing import Any

import numba
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from passerby.arrays import Floats
from passerby.compiled import FAST_MATH


@numba.njit(cache=True, fastmath=FAST_MATH, nogil=True)
def _correlate(inputs: Floats, slopes: Floats, kernel: int, stride: int) -> Floats:
    """Sum slope times input for every tap of the kernel; both are (batch, rows, columns, channels)."""
    height, width, channels = inputs.shape[1:]
    total = np.zeros((kernel, kernel, channels), np.float32)
    pad = kernel // 2
    for n in range(len(inputs)):
        for row in range(slopes.shape[1]):
            for i in range(max(0, pad - row * stride), min(kernel, height + pad - row * stride)):
                for column in range(slopes.shape[2]):
                    y, x = row * stride + i - pad, column * stride - pad
                    for j in range(max(0, -x), min(kernel, width - x)):
                        at = np.uint64(x + j)
                        for c in range(channels):
                            total[i, j, c] += inputs[n, y, at, c] * slopes[n, row, column, c]
    return total


@torch.library.custom_op("passerby::kernel_gradient", mutates_args=())
def _kernel_gradient(inputs: Tensor, slopes: Tensor, kernel: int, stride: int) -> Tensor:
    total = torch.zeros(kernel, kernel, inputs.shape[1])
    for pair in zip(inputs.detach().split(1), slopes.detach().split(1), strict=True):  # stays in the cache
        one_input, one_slope = (t.permute(0, 2, 3, 1).float().contiguous().numpy() for t in pair)
        total += torch.from_numpy(_correlate(one_input, one_slope, kernel, stride))
    return total.permute(2, 0, 1).unsqueeze(1).contiguous()


@_kernel_gradient.register_fake
def _(inputs: Tensor, slopes: Tensor, kernel: int, stride: int) -> Tensor:
    return inputs.new_empty((inputs.shape[1], 1, kernel, kernel), dtype=torch.float32)


class _Depthwise(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, inputs: Tensor, weight: Tensor, stride: int) -> Tensor:
        weight = weight.to(inputs.dtype)
        ctx.save_for_backward(inputs, weight)
        ctx.stride = stride
        return functional.conv2d(inputs, weight, None, stride, weight.shape[-1] // 2, 1, len(weight))

    @staticmethod
    def backward(ctx: Any, slopes: Tensor) -> tuple[Tensor, Tensor, None]:
        inputs, weight = ctx.saved_tensors
        kernel = weight.shape[-1]
        slopes = slopes.contiguous(memory_format=torch.channels_last)
        spread = slopes
        if ctx.stride > 1:
            spread = torch.zeros_like(inputs, memory_format=torch.channels_last)
            spread[..., :: ctx.stride, :: ctx.stride] = slopes
        to_inputs = functional.conv2d(spread, weight.flip(2, 3), None, 1, kernel // 2, 1, len(weight))
        return to_inputs, _kernel_gradient(inputs, slopes, kernel, ctx.stride), None


class QuickDepthwise(nn.Conv2d):
    def forward(self, input: Tensor) -> Tensor:
        if not (self.training and input.is_cpu):
            return super().forward(input)
        return _Depthwise.apply(input, self.weight, self.stride[0])


def use_quick_depthwise(network: nn.Module) -> None:
    """Give the quicker gradient to every plain depthwise layer of `network`."""
    for layer in network.modules():
        if type(layer) is nn.Conv2d and 1 < layer.groups == layer.in_channels == layer.out_channels:
            centred = layer.padding == (layer.kernel_size[0] // 2,) * 2
            if centred and layer.dilation == (1, 1) and layer.bias is None:
                layer.__class__ = QuickDepthwise
