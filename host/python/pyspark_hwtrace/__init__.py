"""Spark looks for data sources in packages with such a name, so users need register none."""

from hwtrace.spark import Source as DefaultSource

__all__ = ["DefaultSource"]
