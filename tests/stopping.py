"""Interrupting a run from its progress callback."""


class Stop(Exception):
    pass


def stop_at(limit):
    def progress(done):
        if done >= limit:
            raise Stop

    return progress
