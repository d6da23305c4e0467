"""Packs and unpacks tasks as trainers do: with pyarrow and tarfile, a row for each task."""

import io
import json
import pathlib
import sys
import tarfile

import pyarrow as pa
import pyarrow.parquet as pq


def write(folder, files):
    """`files` is JSON: the path of each file to write, with the options of `write_table`."""
    rows = []
    for task in sorted(pathlib.Path(folder).iterdir()):
        packed = io.BytesIO()
        with tarfile.open(fileobj=packed, mode="w:gz") as archive:
            archive.add(task, arcname=".")
        rows.append({"path": task.name, "task_binary": packed.getvalue()})
    for file, options in json.loads(files).items():
        pq.write_table(pa.Table.from_pylist(rows), file, **options)


def read(file, folder):
    """Like SkyRL, it makes only folders and plain files, without their run bits."""
    table = pq.read_table(file)
    for row in table.to_pylist():
        with tarfile.open(fileobj=io.BytesIO(row["task_binary"]), mode="r:*") as archive:
            for member in archive:
                target = pathlib.Path(folder, row["path"], member.name)
                (target if member.isdir() else target.parent).mkdir(parents=True, exist_ok=True)
                if member.isfile():
                    target.write_bytes(archive.extractfile(member).read())
    columns = {field.name: str(field.type) for field in table.schema}
    manifest = json.loads(pq.read_metadata(file).metadata[b"envwright.manifest"])
    print(json.dumps({"columns": columns, "manifest": manifest}))


{"write": write, "read": read}[sys.argv[1]](*sys.argv[2:])
