"""What the learner consults: rehearsal, trust and drift."""
