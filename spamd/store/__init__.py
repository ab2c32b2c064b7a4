"""The database, a module for each group of tables. The only SQL, and all of it SQLAlchemy Core."""
