from ..syncing import sync, sync_descriptor

__all__ = ["sync", "sync_descriptor"]
