"""What the learner consults: calibration, rehearsal, trust and drift."""
