"""From scores to decisions: thresholds, calibration and verdicts."""
