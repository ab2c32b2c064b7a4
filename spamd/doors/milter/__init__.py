"""The milter door, for Postfix and Sendmail."""
