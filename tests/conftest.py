import signal

from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=100, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

# A background job starts with Ctrl-C ignored, or with SIGHUP, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)
if hasattr(signal, "SIGHUP") and signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
    signal.signal(signal.SIGHUP, lambda number, frame: None)


def pytest_make_parametrize_id(val, argname):
    """Keep bytes out of a test's name: archives hold the time, and parallel workers must agree on every name."""
    return argname if isinstance(val, bytes) else None
