"""What the admin asks and does: explanations, figures, review and erasure."""
