"""The ports on one machine: SQLite, files and asyncio tasks."""
