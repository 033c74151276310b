"""Bytes to points."""

from vantage3d.clouds.cloud import Cloud
from vantage3d.clouds.limits import MAX_POINTS
from vantage3d.clouds.ply_writer import write_ply
from vantage3d.clouds.reading import READER_MODULES, cloud_from_rows, read_cloud

__all__ = ["MAX_POINTS", "READER_MODULES", "Cloud", "cloud_from_rows", "read_cloud", "write_ply"]
