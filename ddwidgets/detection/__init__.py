"""The tests on data: samples, rules, settings, the detector and its calibration. Nothing here knows of rows."""
