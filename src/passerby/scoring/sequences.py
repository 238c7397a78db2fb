"""Scoring tracks against MOTChallenge or JTA ground truth."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from passerby.boxes import BoxRows
from passerby.camera import Camera
from passerby.errors import PasserbyError
from passerby.formats.files import is_parquet, load
from passerby.formats.mot import read_result, read_truth
from passerby.formats.sequence import footage_near
from passerby.metrics.tracking import pool, score_on_ground, score_tracks
from passerby.scoring.pairing import Job, has_joints, pair_files
from passerby.scoring.poses import read_poses, score_poses
from passerby.scoring.report import Scores
from passerby.tracks import Tracks


def score_sequences(
    truth: Path,
    result: Path,
    rules: str | None,
    camera: Camera | None,
    area: tuple[float, float, float, float] | None,
) -> Scores:
    jobs, notes = pair_files(truth, result)
    boxes, joints = {}, {}
    for job in jobs:
        footage = footage_near(job.truth)
        frames = footage.frames if footage else None
        tracks, skeletons = _read_result(job.result, frames), None
        if has_joints(job.truth):
            labels, skeletons = read_poses(job.truth, tracks)
        else:
            labels = read_truth(job.truth, frames)
        if not len(tracks):
            notes.append(f"{job.result} has nobody in it")
        chosen = rules or ("MOT20" if job.name.upper().startswith("MOT20") else "MOT17")
        with _naming(job):
            if camera and footage and footage.width and footage.height:
                camera.check_size((footage.width, footage.height))
            if camera:
                boxes[job.name] = score_on_ground(labels, tracks, camera, rules=chosen, area=area)
            else:
                boxes[job.name] = score_tracks(labels, tracks, rules=chosen)
            if skeletons is not None and (posed := _with_joints(tracks)) is not None:
                joints[job.name] = score_poses(labels, skeletons, posed)
            elif skeletons is not None:
                notes.append(f"{job.result} has no joints, so only boxes are scored")

    pooled = pool(boxes.values()).figures()
    if pooled["CLR_TP"] + pooled["CLR_FN"] == 0:
        raise PasserbyError(f"{truth}: there is nobody to score against{' in that area' if area else ''}")
    sequences = {name: scores.figures() for name, scores in boxes.items()}
    if len(joints) == len(jobs):
        pooled |= pool(joints.values()).figures()
        sequences = {name: sequences[name] | scores.figures() for name, scores in joints.items()}
    return Scores(pooled, sequences, notes)


def _with_joints(result: BoxRows | Tracks) -> Tracks | None:
    """The result, if its joints can be scored. A run that found nobody has missed them all."""
    if isinstance(result, Tracks) and (result.people.joints is not None or not len(result)):
        return result
    return None


def _read_result(path: Path, frames: int | None) -> BoxRows | Tracks:
    if not is_parquet(path):
        return read_result(path, frames)
    tracks = load(path)
    if frames and len(tracks) and tracks.frame[-1] >= frames:
        raise PasserbyError(f"{path}: it has people past the last of the sequence's {frames} frames")
    return tracks


@contextmanager
def _naming(job: Job) -> Iterator[None]:
    """The metrics know no file names, so the sequence's is put before their messages."""
    try:
        yield
    except PasserbyError as error:
        raise PasserbyError(f"{job.name}: {error}") from None
