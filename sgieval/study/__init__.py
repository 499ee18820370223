"""From a plain request to a report in four stages, and the calibration of a judge."""
