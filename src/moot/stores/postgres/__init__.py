"""Chats in Postgres, shared by any number of machines."""

from moot.stores.postgres.store import PostgresStore, store_at

__all__ = ["PostgresStore", "store_at"]
