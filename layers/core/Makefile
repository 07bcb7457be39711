# Builds the Lambda layer. `sam build` runs this and sets ARTIFACTS_DIR.

# Third-party provider packages, as pip takes them. A folder is relative to the repository.
PROVIDER_PACKAGES ?=
# The same as the template's Architecture parameter: arm64 or x86_64.
LAYER_ARCHITECTURE ?= arm64

# SAM works in a copy of this folder, but names the Makefile by its real path.
ROOT := $(abspath $(dir $(lastword $(MAKEFILE_LIST)))../..)

.PHONY: build-CoreLayer
build-CoreLayer:
	cd "$(ROOT)" && python3.13 scripts/aws_layer.py "$(ARTIFACTS_DIR)/python" $(LAYER_ARCHITECTURE) \
		$(foreach package,$(PROVIDER_PACKAGES),'$(package)')
