"""One process puts an IPC stream in shared memory, and another reads it."""

import multiprocessing
from multiprocessing.shared_memory import SharedMemory

import bowstring as bow


def consume(name: str) -> None:
    """Reads the stream in the segment called `name`."""
    segment = SharedMemory(name)
    assert segment.buf is not None
    # Writable memory is copied before it is checked, so the other process cannot crash this one.
    # The zeros that round a segment up to whole pages are skipped.
    frame = bow.read_ipc(segment.buf)
    segment.close()
    print(f"received {len(frame):,} rows, total {sum(frame['id'].to_list()):,}")


def main() -> None:
    """Shares a frame with a child process."""
    frame = bow.DataFrame({"id": range(100_000), "name": [f"item {i}" for i in range(100_000)]})
    stream = bow.write_ipc(frame)
    segment = SharedMemory(create=True, size=len(stream))
    assert segment.buf is not None
    try:
        segment.buf[: len(stream)] = stream
        print(f"shared {len(stream):,} bytes", flush=True)
        consumer = multiprocessing.Process(target=consume, args=[segment.name])
        consumer.start()
        consumer.join()
    finally:
        segment.close()
        segment.unlink()
    raise SystemExit(consumer.exitcode)


if __name__ == "__main__":
    main()
