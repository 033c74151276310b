from dataclasses import replace

import numpy as np

from vantage3d.storage.encoding import decode, encode


def test_every_column_travels_through_take_joins_and_storage(grounder, objects):
    stored = grounder.scenes.get(grounder.add_scene(objects).scene_id)
    rng = np.random.default_rng(0)
    columns = {
        name: (rng.permutation(column.size) % 3).astype(column.dtype).reshape(column.shape)
        for name, column in stored.scene.table.arrays.items()
    }
    assert {"confidences", "is_context", "source_rows"} <= set(columns)
    table = replace(stored.scene.table, **columns)
    rows = [4, 0, 2, 1, 3]
    shuffled = table.take(rows[:2]).joined(table.take(rows[2:]))
    back = decode(encode(replace(stored.scene, table=shuffled)), lambda _: None).table
    for name, column in columns.items():
        np.testing.assert_array_equal(getattr(back, name), column[rows], strict=True)
