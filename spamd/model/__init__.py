"""Naive Bayes, logistic regression and their blend. Knows features and labels, never mail."""
