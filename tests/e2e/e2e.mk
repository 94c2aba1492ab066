.PHONY: e2e screenshot

# podman and the network namespace need root.
E2E := $(if $(filter 0,$(shell id -u)),,sudo --preserve-env env "PATH=$(PATH)") tests/e2e/run

e2e: .venv/installed
	$(E2E)

screenshot: .venv/installed
	scripts/apt-install chromium fonts-noto-color-emoji
	$(E2E) -k created_then_edited --screenshot=docs/images/comment.png
