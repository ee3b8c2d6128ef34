"""The sizes past which input is refused."""

MAX_CLASSES = 1_000
MAX_COLUMNS = 200_000
MAX_ROW_BYTES = 64 * 2**20
MAX_FEATURE_INDEX = 2**26
MAX_WEIGHTS = 2**28
# Also for the voted perceptron's record of updates.
MAX_TRACE_BYTES = 2 * 2**30
# Squares and sums of numbers below this stay finite.
MAX_MAGNITUDE = 1e100
MAX_UNPACKED_DATA_BYTES = 8 * 2**30
MAX_UNPACKED_MODEL_BYTES = 8 * 2**30
MAX_MODEL_JSON_BYTES = 2**28
MAX_MESSAGE_BYTES = 64 * 2**20
MAX_MIME_DEPTH = 50
MAX_MIME_PARTS = 10_000
