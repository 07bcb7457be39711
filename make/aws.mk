# The AWS deployment: its tools, its checks, and a stack on the emulator.

SAM := AWS_EC2_METADATA_DISABLED=true AWS_ACCESS_KEY_ID=test AWS_SECRET_ACCESS_KEY=test \
	AWS_ENDPOINT_URL=http://127.0.0.1:9 SAM_CLI_TELEMETRY=0 .tools/sam/bin/sam
ASL_VALIDATOR := .tools/asl/node_modules/.bin/asl-validator
PIN := $(BIN)/uv pip compile --quiet --no-header --no-annotate --python $(BIN)/python --python-version 3.13

.PHONY: aws-tools stack lint-aws aws-requirements

aws-tools: $(READY) ## Set up the SAM CLI and the AWS emulator
	$(BIN)/python scripts/aws_tools.py

stack: aws-tools ## Deploy to the emulator, and print the URL and a token
	$(BIN)/python -m tests.support.stack

lint-aws: aws-tools $(ASL_VALIDATOR) ## Check the template and the state machine (needs Node.js)
	$(SAM) validate --lint --region us-east-1
	$(ASL_VALIDATOR) --json-path statemachines/execution.asl.json

$(ASL_VALIDATOR):
	npm install --silent --no-audit --no-fund --prefix .tools/asl asl-validator@4.0

aws-requirements: $(READY) ## Pin what the layer, the SAM CLI and the emulator install
	$(PIN) --python-platform linux --extra aws --excludes requirements/layer-excluded.txt \
		pyproject.toml --output-file requirements/layer.txt
	$(PIN) --universal requirements/emulator.in --output-file requirements/emulator.txt
	$(PIN) --universal requirements/sam.in --output-file requirements/sam.txt
