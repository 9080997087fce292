-- Citus would repeat a LOCK on the workers, perhaps first. There it waits without our lock_timeout, and
-- deadlocks with DDL, which begins on the coordinator. Every writer passes the coordinator anyway.
ALTER FUNCTION _lock_table SET "citus.enable_ddl_propagation" = off;
ALTER FUNCTION _open_partition SET "citus.enable_ddl_propagation" = off;
