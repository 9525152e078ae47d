"""A seeded mix of the ways in which a case can misbehave, each with the verdict it must get."""

import random

from support.suites import BUG, OTHER_BUG

HANG_IN_C = "signal.signal(signal.SIGTERM, signal.SIG_IGN); ctypes.PyDLL(None).sleep(9999)"
STRAY = 'subprocess.Popen(["sh", "-c", "trap \'\' TERM; sleep 9999"], start_new_session=True)'
FLOOD = "for _ in range(50): os.write(1, bytes(2**20))"
KILL_PARENT_ONCE = f"""
done = Path(__file__).with_suffix(".done")
if not done.exists():
    done.touch()
    {STRAY}
    os.kill(os.getppid(), signal.SIGKILL)
    time.sleep(9999)
{BUG}
"""

# name: the repro's body, the case's fields, the verdict, and how often it is drawn
KINDS = {
    "passes": ("pass", "broken=()", "pass", 30),
    "fixed": ("pass", "", "fixed", 5),
    "known": (BUG, "", "known", 30),
    "regressed": (BUG, "broken=()", "regressed", 5),
    "changed": (OTHER_BUG, "", "changed", 5),
    "segfault": ("ctypes.string_at(0)", 'fails=Signal("SIGSEGV")', "known", 5),
    "abort": ("os.abort()", "", "changed", 5),
    "exits": ("os._exit(0)", "", "changed", 5),
    "hang": (HANG_IN_C, "fails=Hang(1)", "known", 4),
    "flood": (f"{FLOOD}\n{BUG}", "", "known", 4),
    "stray": (STRAY, "broken=()", "pass", 4),
    "kills_parent": (KILL_PARENT_ONCE, "", "known", 0.5),
}


def fill(suite, tests, seed):
    """Add cases for at least so many tests, every kind among them. Returns each test's verdict."""
    draw = random.Random(seed)
    weights = [kind[-1] for kind in KINDS.values()]
    kinds = [*KINDS, *draw.choices(list(KINDS), weights, k=max(0, (tests + 1) // 2 - len(KINDS)))]
    draw.shuffle(kinds)
    expected = {}
    for place, kind in enumerate(kinds):
        body, fields, verdict, _ = KINDS[kind]
        name = f"n{place:04}_{kind}"
        case = f"made_up/{name}_{suite.add(name, body, fields)}::test_it"
        expected |= {f"{case}[cpu-eager]": "pass", f"{case}[cpu-compiled]": verdict}
    return expected
