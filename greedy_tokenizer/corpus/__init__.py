"""Reads a corpus and encodes it. Reading: find the files (`inputs`), tell their formats
(`recognizing`) and stream them (`documents`, `formats`). Encoding (`run`): group them into
`shards`, encode those `on_threads` or `on_ray`, and append them in order (`output`).
"""
