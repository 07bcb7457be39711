# The console has no build step. Node.js, which comes with the virtual environment, only checks it.
CONSOLE := layers/core/vouchflow/console
WITH_NODE = PATH="$(abspath $(BIN)):$$PATH"

.PHONY: lint-console format-console

node_modules/.ready: package.json $(READY)
	$(WITH_NODE) npm install --no-package-lock --no-audit --no-fund --no-update-notifier --ignore-scripts
	touch $@

lint-console: node_modules/.ready
	$(WITH_NODE) node_modules/.bin/tsc
	$(WITH_NODE) node_modules/.bin/prettier --check --log-level warn $(CONSOLE)

format-console: node_modules/.ready
	$(WITH_NODE) node_modules/.bin/prettier --write --log-level warn $(CONSOLE)
