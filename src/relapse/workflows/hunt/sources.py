"""Names the sources of a hunt's programs, and says how often each is drawn from."""

from enum import Enum


class Source(str, Enum):
    """Names a way to make programs. The sources nearest to what people run come first."""

    MODELS = "models"
    SEQUENCES = "sequences"
    CHAINS = "chains"
    VARIATIONS = "variations"
    MIXTURES = "mixtures"
    SWEEPS = "sweeps"


# A draw is one model, one variation, or a batch of any other kind of program.
SHARES = {
    Source.MODELS: 2.0,
    Source.SEQUENCES: 2.0,
    Source.CHAINS: 2.0,
    Source.VARIATIONS: 2.0,
    Source.MIXTURES: 1.0,
    Source.SWEEPS: 1.0,
}
