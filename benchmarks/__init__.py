"""Speed, measured side by side with a peer in the same run. Importing this pins BLAS to one thread."""

import os

for name in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ[name] = "1"
