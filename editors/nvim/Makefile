# The Neovim plugin's tools, checks and screenshot.

STET ?= ../../bin/stet
TOOLS := $(abspath ../../.tools)

OLDEST := $(TOOLS)/nvim-oldest/bin/nvim
NEWEST := $(TOOLS)/nvim-newest/bin/nvim
LINTERS := $(TOOLS)/lua-linters/bin
EDITORS ?= $(OLDEST) $(NEWEST)
INSTALL := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix

.PHONY: tools lint format test screenshot

tools: $(OLDEST) $(NEWEST) $(LINTERS)/selene

$(OLDEST):
	$(INSTALL) $(TOOLS)/nvim-oldest 'nvim=0.10'

$(NEWEST):
	$(INSTALL) $(TOOLS)/nvim-newest nvim

$(LINTERS)/selene:
	$(INSTALL) $(TOOLS)/lua-linters selene=0.29 stylua=2.5 lua-language-server=3.17

lint:
	$(LINTERS)/selene --quiet .
	$(LINTERS)/stylua --check .
	VIMRUNTIME=$(TOOLS)/nvim-newest/share/nvim/runtime $(LINTERS)/lua-language-server \
		--check . --checklevel Hint --logpath $(TOOLS)/lua-linters/log

format:
	$(LINTERS)/stylua .

# ONLY=text runs the scenarios whose names contain it.
test:
	@for editor in $(EDITORS); do \
		STET=$(abspath $(STET)) $$editor --clean -l test/run.lua '$(ONLY)' & runs="$$runs $$!"; \
	done; failed=0; for run in $$runs; do wait $$run || failed=1; done; exit $$failed

# Writes every screen to SCREENS, and the README's picture to docs/images.
SCREENS ?= $(abspath ../../dist/neovim-screens)
screenshot:
	STET=$(abspath $(STET)) $(NEWEST) --clean -l test/screenshot.lua $(SCREENS)
	mkdir -p ../../docs/images
	cp $(SCREENS)/review.png ../../docs/images/neovim.png
