"""Parquet, a batch of rows at a time."""

from scaudit_fleet.inputs.sources import RowError, Rows, Source


def read(source: Source) -> Rows:
    try:
        from pyarrow import ArrowException, parquet
    except ImportError:
        raise RowError("Parquet", "install the extra, scaudit-fleet[parquet]") from None
    try:
        batches = parquet.ParquetFile(source.binary).iter_batches(batch_size=2048)
        rows = (row for batch in batches for row in batch.to_pylist())
        yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
    except ArrowException as error:
        raise RowError("Parquet", f"the file is damaged ({type(error).__name__})") from None
