"""Building blocks. All are convolutions, batch norms and ReLUs, which CPU runtimes fuse well."""

from torch import Tensor, nn
from torch.nn import functional


def conv(
    inputs: int, outputs: int, kernel: int = 1, *, stride: int = 1, groups: int = 1, relu: bool = True
) -> nn.Sequential:
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False),
        nn.BatchNorm2d(outputs),
        nn.ReLU(inplace=True) if relu else nn.Identity(),
    )


def head(inputs: int, outputs: int, bias: float = 0.0) -> nn.Conv2d:
    """A last layer that starts out predicting `bias` everywhere."""
    layer = nn.Conv2d(inputs, outputs, 1)
    nn.init.zeros_(layer.weight)
    assert layer.bias is not None
    nn.init.constant_(layer.bias, bias)
    return layer


def doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0)


class Bottleneck(nn.Module):
    """A residual that looks around with a depthwise kernel, then mixes channels in a wider space."""

    def __init__(self, width: int, expansion: int) -> None:
        super().__init__()
        self.look = conv(width, width, 5, groups=width, relu=False)
        self.widen = conv(width, width * expansion)
        self.narrow = conv(width * expansion, width, relu=False)
        nn.init.constant_(self.narrow.get_parameter("1.weight"), 0.3)

    def forward(self, features: Tensor) -> Tensor:
        return features + self.narrow(self.widen(self.look(features)))
