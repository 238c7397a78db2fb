import numpy as np
import pytest
from scripted_people import pose_in

from passerby.appearance import describe
from passerby.errors import PasserbyError
from passerby.people import People


def test_people_copy_their_input_and_cannot_be_changed():
    boxes = np.ones((2, 4), np.float32)
    people = People(boxes=boxes, scores=[1, 2])
    boxes[:] = 0
    assert people.boxes.all()
    for group in (people, people[[1]], people[:1], People.concatenate([people, people])):
        with pytest.raises(ValueError, match="read-only"):
            group.scores[0] = 0


def test_a_column_of_the_wrong_shape_is_named():
    with pytest.raises(PasserbyError, match=r"motion has shape \(1, 2\), but \(1, 14, 2\)"):
        People(boxes=[[0, 0, 1, 1]], scores=[1], motion=[[0, 0]])
    with pytest.raises(PasserbyError, match="pick with"):
        People(boxes=[[0, 0, 1, 1]], scores=[1])[0]


def test_concatenating_keeps_the_columns_that_everyone_has():
    plain, named = People(boxes=[[0, 0, 1, 1]], scores=[1]), People(boxes=[[0, 0, 1, 1]], scores=[1], ids=[7])
    assert People.concatenate([plain, named]).ids is None
    assert People.concatenate([People(boxes=[], scores=[]), named]).ids.tolist() == [7]


def dressed(shirt, trousers, background=0):
    image = np.full((200, 200, 3), background, np.uint8)
    image[50:102, 75:125], image[102:150, 75:125] = shirt, trousers
    return image


BOX = np.array([[80.0, 50, 120, 150]])
RED, BLUE = (200, 0, 0), (0, 0, 200)


@pytest.mark.parametrize("joints", [None, pose_in(BOX)])
def test_appearance_is_of_the_clothes_and_not_the_background(joints):
    own, moved, other = (
        describe(image, BOX, joints)
        for image in (dressed(RED, BLUE), dressed(RED, BLUE, 255), dressed(BLUE, RED))
    )
    assert (own == moved).all() and np.abs(own - other).max() > 0.5


def test_hidden_parts_and_those_off_the_picture_say_nothing():
    legs = np.arange(14)[None] >= 8
    own, covered = (describe(dressed(RED, lower), BOX, pose_in(BOX), legs) for lower in (BLUE, 255))
    assert np.array_equal(own, covered, equal_nan=True) and 0 < np.isnan(own).mean() < 1
    assert np.isnan(describe(dressed(RED, BLUE), np.vstack([BOX + 500, BOX - 500, BOX * np.nan]))).all()
    assert describe(dressed(RED, BLUE), []).shape == (0, 24)
