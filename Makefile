# The system's Python comes first because a real server's OS user can reach it, unlike one in a
# home folder. `make PYTHON=...` chooses another.
SUITABLE = -c 'import ensurepip, sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null
PYTHON ?= $(shell /usr/bin/python3 $(SUITABLE) && echo /usr/bin/python3 || echo python3)

BIN = .venv/bin
PIP_INSTALL = $(BIN)/pip install --quiet --prefer-binary --editable
PYTEST = $(BIN)/pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
# The demo has a server of its own, whatever the environment names.
DEMO = env -u GEOTWEETS_DSN -u GEOTWEETS_SCHEMA -u PGHOST -u PGHOSTADDR -u PGPORT -u PGDATABASE \
	-u PGUSER -u PGSERVICE GEOTWEETS_HOME=demo/server $(BIN)/geotweets

.PHONY: setup demo cluster test test-all lint format bench

setup: .venv/with-dev

demo: .venv/with-geotweets
	@test -d demo/data || $(BIN)/geotweets sample demo/data --day 2020-09-11
	@$(DEMO) install --data-dir demo/data --output-dir demo/output
	@$(DEMO) psql -X --echo-queries -c "CALL run_day('2020-09-11')"
	@$(DEMO) psql -X --echo-queries -P pager=off \
		-c "SELECT hour, state, read, kept, duplicate, rejected FROM hour_status ORDER BY hour" \
		-c "SELECT message_id, tweet_lang, left(tweet_text, 40) AS text FROM final_db LIMIT 5"
	@$(DEMO) psql -X --echo-queries -c "CALL refresh_metrics()"
	@$(DEMO) report demo/report.html
	@$(DEMO) stop
	@echo "The exports are in demo/output. To look around: GEOTWEETS_HOME=demo/server $(BIN)/geotweets psql"

cluster: .venv/with-geotweets
	@test -d demo/data || $(BIN)/geotweets sample demo/data --day 2020-09-11
	@env -u GEOTWEETS_SCHEMA $(BIN)/python -m geotweets.cluster sh -ec " \
		$(BIN)/geotweets install --distribute --data-dir demo/data \
			--output-dir demo/cluster-output --overwrite-exports; \
		$(BIN)/geotweets psql -X --echo-queries -P pager=off -v ON_ERROR_STOP=1 \
			-c \"CALL run_day('2020-09-11')\" \
			-c \"SELECT * FROM run_command_on_shards('final_db', 'SELECT count(*) FROM %s')\" \
			-c 'CALL refresh_metrics()'; \
		$(BIN)/geotweets count --by day; \
		$(BIN)/geotweets doctor"
	@echo "The exports are in demo/cluster-output. The cluster is gone again."

test: .venv/with-dev
	$(PYTEST) -m 'not slow' $(ARGS)

test-all: .venv/with-dev
	$(PYTEST) $(ARGS)

lint: .venv/with-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
	$(BIN)/sqlfluff lint sql
	$(BIN)/python tests/check_plpgsql.py

format: .venv/with-dev
	$(BIN)/ruff check --fix-only
	$(BIN)/ruff format
	$(BIN)/python tests/describe_schema.py

bench: .venv/with-bench
	$(BIN)/python -m bench $(ARGS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/with-geotweets: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) .
	touch $@

.venv/with-%: pyproject.toml | $(BIN)/pip
	$(PIP_INSTALL) '.[$*]'
	touch $@
