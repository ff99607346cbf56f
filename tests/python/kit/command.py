"""Runs `bow` as a process."""

import re
import subprocess


class Bow:
    """Calling it runs the command in `folder`, and checks the exit status."""

    def __init__(self, path, folder):
        self.path, self.folder = path, folder

    def __call__(self, *words, status=0, stdin=b"", **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
        result = subprocess.run(
            [self.path, *map(str, words)], input=stdin, cwd=self.folder, timeout=60, **options
        )
        allowed = status if isinstance(status, tuple) else (status,)
        assert result.returncode in allowed, (words, result.returncode, result.stderr)
        # A sanitizer's exit status is 1, which is also that of invalid data.
        assert not re.search(rb"Sanitizer|runtime error", result.stderr or b""), result.stderr
        return result

    def text(self, *words, **options):
        return self(*words, **options).stdout.decode()

    def complaint(self, *words, status, **options):
        return self(*words, status=status, **options).stderr.decode()

    def start(self, *words, **options):
        return subprocess.Popen([self.path, *map(str, words)], cwd=self.folder, **options)

    def file(self, name, data):
        (self.folder / name).write_bytes(data)
        return name

    def read(self, name):
        return (self.folder / name).read_bytes()
