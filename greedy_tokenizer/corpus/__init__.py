"""Reads a corpus, and encodes or counts it.

1. `inputs` finds the files, and `recognizing` tells their formats.
2. `documents` divides them into spans, and streams each as batches of text through `formats`.
3. `shards` groups spans into jobs for threads or Ray (`on_ray`). `encoders` gives a batch's ids.
4. `run` appends the ids to the `output`, in order. `counting` only adds them up.

`reader` reads the output back, and `index` is the format of its `.idx` file.
"""
