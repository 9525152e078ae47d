"""OSError(errno, text) does not become the subclass for its errno, so the wrong handler runs."""

import errno

import torch


def run(compile, device="cpu", *, kind="OSError"):
    error = {"OSError": OSError, "FileNotFoundError": FileNotFoundError}[kind]

    def fall_back(x):
        try:
            raise error(errno.ENOENT, "no such table")
        except FileNotFoundError:
            return x * 2
        except OSError:
            return x * 3

    return compile(fall_back, backend="eager")(torch.ones(1, device=device))


if __name__ == "__main__":
    torch.testing.assert_close(run(torch.compile), run(lambda fn, **_: fn))
