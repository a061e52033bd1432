"""The lock that makes an edit, its solve and its drawing one step.

JupyterLab may run a widget's callbacks on another thread than the cells. There is one lock for all explorers and
components, because linked ones change one another, and two locks taken in both orders would deadlock.
"""

import threading

EDITING = threading.RLock()
