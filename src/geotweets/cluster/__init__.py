"""What only a Citus cluster needs. The rest of it is in sql/cluster/."""
