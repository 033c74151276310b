"""Bytes to points."""

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.limits import MAX_POINTS
from vantage3d.clouds.ply_writer import write_ply
from vantage3d.clouds.reading import cloud_from_rows, read_cloud

__all__ = ["MAX_POINTS", "Cloud", "cloud_from_rows", "read_cloud", "write_ply"]
