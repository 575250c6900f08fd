"""Trains a small network to read noisy seven-segment digits, and writes the example's files.

python examples/make_digits.py        (needs NumPy and opnum)
"""

from pathlib import Path

import numpy as np
import opnum as xp
from numpy.typing import NDArray

# Top, upper right, lower right, bottom, lower left, upper left, middle.
SEGMENTS = [
    "1111110",
    "0110000",
    "1101101",
    "1111001",
    "0110011",
    "1011011",
    "1011111",
    "1110000",
    "1111111",
    "1111011",
]
HIDDEN = 16

Floats = NDArray[np.float64]


def draw(digits: NDArray[np.int64], random: np.random.Generator) -> Floats:
    clean = np.array([[float(segment) for segment in row] for row in SEGMENTS])
    return np.asarray(clean[digits] + random.normal(0, 0.15, (len(digits), 7)))


def train(random: np.random.Generator) -> list[Floats]:
    w0, b0 = random.normal(0, 0.5, (7, HIDDEN)), np.zeros(HIDDEN)
    w1, b1 = random.normal(0, 0.5, (HIDDEN, 10)), np.zeros(10)
    for _ in range(2000):
        digits = random.integers(0, 10, 64)
        images = draw(digits, random)
        hidden = np.tanh(images @ w0 + b0)
        scores = np.exp(hidden @ w1 + b1)
        step = 0.5 * (np.eye(10)[digits] - scores / scores.sum(1, keepdims=True)) / len(digits)
        back = step @ w1.T * (1 - hidden**2)
        w0, b0 = w0 + images.T @ back, b0 + back.sum(0)
        w1, b1 = w1 + hidden.T @ step, b1 + step.sum(0)
    return [w0, b0, w1, b1]


def main() -> None:
    random = np.random.default_rng(1)
    w0, b0, w1, b1 = (weights.astype(np.float32) for weights in train(random))

    @xp.fuse
    def read(images: xp.Array) -> dict[str, xp.Array]:
        probabilities = xp.softmax(xp.tanh(images @ w0 + b0) @ w1 + b1)
        return {"probabilities": probabilities, "digits": xp.argmax(probabilities, axis=1)}

    folder = Path(__file__).parent
    images = draw(np.array([3, 1, 4, 1, 5, 9, 2, 6]), random).astype(np.float32)
    read.trace(images, free_axes={"images": 0}).save(folder / "digits.fb")
    np.save(folder / "digits_images.npy", images)


if __name__ == "__main__":
    main()
