"""Names the sources of a hunt's programs, and says how often each is drawn from."""

from enum import Enum


class ProgramSource(str, Enum):
    """Names a way to make programs. The sources nearest to what people run come first."""

    MODELS = "models"
    SEQUENCES = "sequences"
    CHAINS = "chains"
    VARIATIONS = "variations"
    MIXTURES = "mixtures"
    SWEEPS = "sweeps"


# A draw is one model, one variation, or a batch of any other kind of program. On one core a
# variation takes about two seconds, and any other draw from half a minute to two minutes.
SHARES = {
    ProgramSource.MODELS: 2.0,
    ProgramSource.SEQUENCES: 3.0,
    ProgramSource.CHAINS: 1.0,
    ProgramSource.VARIATIONS: 6.0,
    ProgramSource.MIXTURES: 1.5,
    ProgramSource.SWEEPS: 2.0,
}
