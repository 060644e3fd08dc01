"""The workstation: data sets, training, calibration and evaluation."""
