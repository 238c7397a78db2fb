import copy

import numpy as np
import onnx
import onnxruntime
import pytest
import torch

from passerby.detection.model import SHIPPED
from passerby.detection.runtime import Runner
from passerby.skeleton import JOINTS
from passerby.training import export
from passerby.training.depthwise import QuickDepthwise, use_quick_depthwise
from passerby.training.export import feed
from passerby.training.network import Architecture, Network

IMAGE = np.random.default_rng(0).integers(0, 256, (12, 16, 3), np.uint8).repeat(8, 0).repeat(8, 1)
CLIPS = torch.from_numpy(np.stack([np.roll(IMAGE, 3 * k, axis=1) for k in range(8)])[None])


def clip_inputs(network):
    with torch.no_grad():
        return feed(IMAGE, network.eval().recall(CLIPS[:, 1:]).numpy())


def outputs(network, inputs):
    with torch.no_grad():
        return [t.numpy() for t in export.Deployed(network).eval()(*map(torch.from_numpy, inputs.values()))]


def test_the_network_resumed_from_the_shipped_file_gives_the_files_output():
    network, record = export.load(SHIPPED)
    onnx.checker.check_model(SHIPPED)
    from_file = onnxruntime.InferenceSession(SHIPPED).run(None, clip_inputs(network))
    for ours, theirs in zip(outputs(network, clip_inputs(network)), from_file, strict=True):
        assert theirs.std() > 0
        np.testing.assert_allclose(ours, theirs, atol=2e-4)
    assert record.joints == list(JOINTS) and record.crops_seen > 0 and "coco-train" in record.data
    assert SHIPPED.stat().st_size < 8_000_000


@pytest.mark.parametrize("architecture", [Architecture(stages=1), Architecture("resnet18", stages=3)])
def test_other_architectures_are_stored_whole_and_run_in_8_bits(architecture, tmp_path):
    torch.manual_seed(0)
    network = Network(architecture)
    for weight in network.parameters():
        if weight.ndim == 4:
            weight.data = torch.nn.init.kaiming_normal_(weight.data, a=1).half().float()
    export.save(network, tmp_path / "m", clips=CLIPS, data=["a"], crops_seen=7)
    again, record = export.load(tmp_path / "m")
    assert (again.architecture, record.data, record.crops_seen) == (architecture, ["a"], 7)
    torch.testing.assert_close(again.state_dict(), network.state_dict(), rtol=0, atol=0)
    inputs = clip_inputs(network)
    with torch.no_grad():
        newest = network.recall(CLIPS[:, :1]).numpy()
    np.testing.assert_allclose(newest, outputs(network, inputs)[-1], atol=1e-5)
    run = Runner(tmp_path / "m", threads=1, exact=False)
    narrow = run(IMAGE, [run(frame.numpy()).memory for frame in CLIPS[0, 1:]]).fields
    for exact, field in zip(outputs(network, inputs)[1::2], narrow[1::2], strict=False):
        assert np.corrcoef(exact.ravel(), field.ravel())[0, 1] > 0.98


def test_the_time_linker_changes_a_clips_joints_but_not_its_boxes_and_is_skipped_for_a_photo():
    network = export.load(SHIPPED)[0].eval()
    with torch.no_grad():
        alone = network(torch.from_numpy(IMAGE[None]))
    np.testing.assert_array_equal(outputs(network, feed(IMAGE))[1], alone.limbs)
    _, limbs, _, body, *_ = outputs(network, clip_inputs(network))
    assert np.abs(limbs - alone.limbs.numpy()).max() > 0.001
    np.testing.assert_array_equal(body, alone.body)


@pytest.mark.parametrize(("kernel", "stride", "side"), [(3, 1, 6), (5, 1, 3), (5, 2, 10), (3, 2, 7)])
def test_the_quick_depthwise_gradient_is_torchs(kernel, stride, side):
    torch.manual_seed(0)
    plain = torch.nn.Conv2d(6, 6, kernel, stride, kernel // 2, groups=6, bias=False)
    quick = copy.deepcopy(plain)
    use_quick_depthwise(quick)
    assert isinstance(quick, QuickDepthwise)
    inputs = torch.randn(2, 6, side, side + 2, requires_grad=True)
    expected, got = (torch.autograd.grad(m(inputs).sin().sum(), [inputs, m.weight]) for m in (plain, quick))
    torch.testing.assert_close(got, expected)
