"""Generated rooms: layouts, furnished with meshes and real objects, seen by a simulated sensor."""
