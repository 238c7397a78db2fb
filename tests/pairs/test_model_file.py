from dataclasses import replace

import numpy as np
import pytest

from passerby import Detector, PasserbyError
from passerby.finders import open_detector
from passerby.pairs import model_file
from passerby.pairs.detector import PairDetector
from passerby.pairs.hog import Hog
from passerby.pairs.model import Model
from passerby.pairs.model_file import read_model, write_model
from passerby.pairs.starting import blank


@pytest.fixture
def path(tmp_path):
    return tmp_path / "street.model"


def test_a_model_comes_back_as_it_was_written(path, components):
    write_model(path, Model(tuple(components), "some features", -0.25, 0.75))
    model = read_model(path)
    assert (model.features, model.even, model.handicap) == ("some features", -0.25, 0.75)
    for read, written in zip(model.components, components, strict=True):
        np.testing.assert_equal(vars(read), vars(written))


def test_a_newer_format_is_refused(path, components, monkeypatch):
    with monkeypatch.context() as newer:
        newer.setattr(model_file, "FORMAT_VERSION", 2)
        write_model(path, Model(tuple(components), "hog-1"))
    with pytest.raises(PasserbyError, match=r"format 2.*upgrade"):
        read_model(path)


@pytest.mark.parametrize("kept", [0, 3, 100, -30])
def test_a_cut_file_is_refused(path, components, kept):
    write_model(path, Model(tuple(components), "hog-1"))
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(PasserbyError, match="damaged"):
        read_model(path)


def test_a_part_outside_its_root_is_refused(path, components):
    write_model(path, Model((replace(components[0], anchors=components[0].anchors - 9),), "hog-1"))
    with pytest.raises(PasserbyError, match="damaged"):
        read_model(path)


def test_filters_for_other_features_are_refused(path, components):
    write_model(path, Model(tuple(components), "hog-0"))
    with pytest.raises(PasserbyError, match="trained on the features 'hog-0'"):
        open_detector(path)
    write_model(path, Model(tuple(components), Hog.name))
    with pytest.raises(PasserbyError, match="do not fit its features"):
        open_detector(path)


def test_either_kind_of_model_opens(path):
    write_model(path, Model((blank("single", np.array([[0.0, 0, 4, 10]]), Hog(), 99),), Hog.name))
    assert isinstance(open_detector(path)[0], PairDetector)
    assert isinstance(open_detector(None)[0], Detector)
