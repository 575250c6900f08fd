"""Layers in plain float64 NumPy. Images are [batch, channels, *space].

Kernels are [*space, in, out], and paddings are one (before, after) pair for each axis of space.
"""

import numpy as np
import scipy.special


def same_paddings(sizes, kernel, strides, dilations):
    totals = [
        max(0, (-(-size // stride) - 1) * stride + (k - 1) * dilation + 1 - size)
        for size, k, stride, dilation in zip(sizes, kernel, strides, dilations, strict=True)
    ]
    return [(total // 2, total - total // 2) for total in totals]


def windows(x, kernel, strides, paddings, dilations, fill=0.0):
    """[batch, channels, *output cells, cells of the kernel]."""
    padded = np.pad(x.astype(np.float64), [(0, 0), (0, 0), *paddings], constant_values=fill)
    spans = [(k - 1) * dilation + 1 for k, dilation in zip(kernel, dilations, strict=True)]
    view = np.lib.stride_tricks.sliding_window_view(padded, spans, tuple(range(2, x.ndim)))
    view = view[(..., *(slice(None, None, step) for step in (*strides, *dilations)))]
    return view.reshape(*view.shape[: x.ndim], np.prod(kernel))


def convolve(x, w, strides, paddings, dilations):
    patches = windows(x, w.shape[:-2], strides, paddings, dilations)
    return np.einsum("bi...k,kio->bo...", patches, w.reshape(-1, *w.shape[-2:]).astype(float))


def convolve_depthwise(x, w, strides, paddings, dilations):
    each = [
        convolve(x[:, [channel]], w[..., [channel], :], strides, paddings, dilations)
        for channel in range(x.shape[1])
    ]
    return np.concatenate(each, 1)


def deconvolve(x, w, strides, paddings, dilations):
    """The transpose of `convolve` with the same kernel, which is therefore [kH, kW, out, in]."""
    reach = (np.array(x.shape[2:]) - 1) * strides + 1
    size = reach + (np.array(w.shape[:2]) - 1) * dilations
    full = np.zeros((len(x), w.shape[2], *size))
    for cell in np.ndindex(w.shape[:2]):
        starts = np.multiply(cell, dilations)
        targets = map(slice, starts, starts + reach, strides)
        full[(..., *targets)] += np.einsum("bihw,oi->bohw", x.astype(float), w[cell].astype(float))
    (top, bottom), (left, right) = paddings
    return full[..., top : size[0] - bottom, left : size[1] - right]


def max_pool(x, *geometry):
    return windows(x, *geometry, fill=-np.inf).max(-1)


def average_pool(x, *geometry, counts_padding):
    cells = windows(np.ones_like(x), *geometry, fill=float(counts_padding)).sum(-1)
    return windows(x, *geometry).sum(-1) / cells


def standardize(x, axes, epsilon=0.0):
    x = x.astype(np.float64)
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + epsilon)


def batch_norm(x, mean, variance, scale, offset, epsilon):
    return (x.astype(float) - mean) / np.sqrt(variance.astype(float) + epsilon) * scale + offset


def lstm(x, wx, wr, bias, h, c, peephole, activations, clip):
    """One sequence, [time, in]. Gives every h, the last h and the last c."""
    gate, cell, output = activations
    peep_i, peep_f, peep_o = np.split(peephole, 3)
    every = np.zeros((len(x), len(h)))
    for step, row in enumerate(x.astype(np.float64)):
        i, f, candidate, o = np.split(row @ wx + h.astype(np.float64) @ wr + bias, 4)
        c = c.astype(np.float64)
        c = gate(f + peep_f * c) * c + gate(i + peep_i * c) * cell(candidate)
        c = np.clip(c, -clip, clip) if clip else c
        every[step] = h = gate(o + peep_o * c) * output(c)
    return every, h, c


def gelu(x):
    return x * scipy.special.ndtr(x)
