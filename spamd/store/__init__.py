"""The database: lessons, remembered mail and checkpoints. The only SQLAlchemy."""
