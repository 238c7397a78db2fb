import subprocess
import sys
import zipfile

from conftest import ROOT
from hatchling.builders.wheel import WheelBuilder


def loaded_by(code):
    program = f"import sys, passerby\n{code}\nprint(*sys.modules)"
    return set(subprocess.check_output([sys.executable, "-c", program], text=True).split())


def test_the_wheel_carries_every_data_file(tmp_path):
    (wheel,) = WheelBuilder(str(ROOT)).build(directory=str(tmp_path), versions=["standard"])
    assert {"passerby/detection/thopa.onnx", "passerby/world/bodies.npz"} <= set(
        zipfile.ZipFile(wheel).namelist()
    )


def test_tracking_a_video_needs_no_torch():
    loaded = loaded_by("import passerby.results.tracking, passerby.photos; passerby.Detector()")
    assert "onnxruntime" in loaded and not loaded & {"torch", "timm"}


def test_help_loads_nothing_heavy():
    assert not loaded_by("import passerby.cli.app") & {"numpy", "numba", "av", "cv2", "onnxruntime"}
