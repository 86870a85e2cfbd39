def contents(folder):
    """The bytes of each file by its relative name, and False for each folder."""
    return {
        path.relative_to(folder).as_posix(): path.is_file() and path.read_bytes()
        for path in folder.rglob("*")
    }
