"""What light and cameras do to a picture."""

import cv2
import numpy as np

from passerby.arrays import Image

LUMA = np.array([0.299, 0.587, 0.114])


def recolour(image: Image, random: np.random.Generator) -> Image:
    """Change exposure, contrast, saturation and white balance in one pass."""
    saturation = 0.0 if random.random() < 0.04 else random.uniform(0.5, 1.35)
    mixing = saturation * np.eye(3) + (1 - saturation) * LUMA
    contrast = random.uniform(0.65, 1.3)
    exposure = random.uniform(0.3, 0.7) if random.random() < 0.08 else random.uniform(0.7, 1.3)
    gains = exposure * random.uniform(0.9, 1.1, (3, 1))
    matrix = gains * np.hstack([contrast * mixing, np.full((3, 1), 115 * (1 - contrast))])
    return np.asarray(cv2.transform(image, matrix), np.uint8)


def soften(image: Image, random: np.random.Generator) -> Image:
    """Blur as a cheap lens or movement does, sometimes with the halos of a camera's sharpening."""
    across, down = random.uniform(0.4, 1.2), random.uniform(0.4, 0.9)
    soft = cv2.GaussianBlur(image, (5, 5), across, sigmaY=down)
    if random.random() < 0.3:
        amount = random.uniform(0.4, 1.5)
        soft = cv2.addWeighted(soft, 1 + amount, cv2.blur(soft, (5, 5)), -amount, 0)
    return np.asarray(soft, np.uint8)


def record(image: Image, random: np.random.Generator) -> Image:
    """Add a sensor's noise and a recorder's compression, each only sometimes."""
    result: cv2.typing.MatLike = image
    if random.random() < 0.3:
        noise = np.frombuffer(random.bytes(image.size), np.uint8).reshape(image.shape)
        strength = random.uniform(0.015, 0.09)
        result = cv2.addWeighted(result, 1, noise, strength, -127.5 * strength)
    if random.random() < 0.4:
        _, packed = cv2.imencode(".jpg", result, [cv2.IMWRITE_JPEG_QUALITY, int(random.integers(25, 90))])
        result = np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))
    return np.asarray(result, np.uint8)
