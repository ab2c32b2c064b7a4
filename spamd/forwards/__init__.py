"""From a report to the message that it is about."""
