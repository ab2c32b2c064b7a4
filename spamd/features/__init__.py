"""An excerpt to hashed features. No I/O."""
