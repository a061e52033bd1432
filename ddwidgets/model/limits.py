"""Every size past which input is refused, with the reason for each."""

# A problem. At these sizes one solve still takes seconds at most.
SYMBOLS = 512
OUTPUTS = 512
CHANNELS = 128
CHANNEL_ENTRIES = 2_000_000  # K × M × L
HYPOTHESES = 16  # rejection takes m²(m − 1)/2 programs
ALPHA = 1e12  # past this, α times a rounding error shows in an exponent

# A batch.
BATCH = 10_000_000  # problems; the smallest take a minute
NUMBERS = 200_000_000  # in one input or one result, which is 1.6 GB
REJECTION_SIZE = 3_000_000  # programs × M × max(M, K·L), about 1 GB; a problem's programs are solved together

# Design.
DESIGN_CHANNELS = 32  # a budget gives up to K²/4 vertices, and each is an unknown
FINITE_DESIGN_CHANNELS = 12  # every step of that search tries 3K² designs
LEVELS = 64  # of a quantizer; the local search's neighbourhood grows with them

# Data, and finite samples.
FILE = 500_000_000  # bytes, once any compression is undone
FILE_CELLS = 50_000_000  # each is held in memory as text; the largest upload has this many, at two bytes a cell
TABLE_CELLS = 20_000_000  # in an array that a small table can ask for, by its labels, recordings or repeats
TABLE_LABELS = 1_000_000  # in a table of test samples, which has one for each
SAMPLES = 999_999_999 // 2  # NumPy splits at most a billion pooled samples
TEST_SIZE = 10**7  # n; rounding in the log-factorials grows with it
TRAINING_SIZE = 10**10  # αn, for the same reason
SAMPLED_CELLS = 2000  # counts in one draw of an experiment; every batch holds thousands of draws
APPROXIMATED_OUTPUTS = 512  # K × L; the formula takes eigenvalues of a matrix that is up to three times as wide
APPROXIMATIONS = 1_000_000  # in one call, which then takes about a minute

# Widgets, whose every part is drawn at each move.
BARS = 64
SHARES = 32
EDITOR_INPUTS = 64
EDITOR_OUTPUTS = 65  # an erasure channel has one more output than inputs
UPLOAD = 100_000_000  # bytes
EXPLORER_HYPOTHESES = 6  # the colours that can be told apart
EXPLORER_OUTPUTS = 512  # on all channels together
EXPLORER_REJECTION_SIZE = 40_000  # as REJECTION_SIZE; past this a frame takes seconds
EXPLORER_TEST_SIZE = 100_000
EXPLORER_SAMPLED_OUTPUTS = 48  # K × L; sampling more takes seconds
EXPLORER_SAMPLED_ALPHA = 1e4  # so that αn stays within what can be sampled
