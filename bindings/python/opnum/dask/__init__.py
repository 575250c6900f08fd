"""Graphs, fused functions and random streams on Dask arrays, whose chunks are NumPy's."""

try:
    from ._graphs import apply, run
    from ._streams import stateless_normal, stateless_truncated_normal, stateless_uniform
except ImportError as error:
    raise ImportError(
        "opnum.dask needs Dask: install opnum with its extra [dask],"
        " or run pip install 'dask[array,distributed]'"
    ) from error

__all__ = ["apply", "run", "stateless_normal", "stateless_truncated_normal", "stateless_uniform"]
