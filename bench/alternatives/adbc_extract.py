"""The shortest way from Postgres to Parquet: ADBC's batches into pyarrow's writer."""

import sys

import pyarrow.parquet as pq
from adbc_driver_postgresql import dbapi


def convert(dsn: str, out: str) -> None:
    with dbapi.connect(dsn) as connection, connection.cursor() as cursor:
        cursor.execute("SELECT * FROM final_db")
        batches = cursor.fetch_record_batch()
        with pq.ParquetWriter(out, batches.schema) as writer:
            for batch in batches:
                writer.write_batch(batch)


if __name__ == "__main__":
    convert(*sys.argv[1:])
