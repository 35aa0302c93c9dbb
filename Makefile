# Debian keeps nginx and HAProxy where an ordinary user's PATH does not look.
export PATH := $(PATH):/usr/sbin

.PHONY: help demo test lint bench soak deb

help:
	@echo 'make demo    watch the proxy guard a slow site; ARGS="--seconds 30" ends it'
	@echo 'make test    run every test'
	@echo 'make lint    check formatting, lints, licences and unused dependencies'
	@echo 'make bench   measure beside nginx and HAProxy; ARGS=--help lists the parts'
	@echo 'make soak    five minutes of reloads, restarts and hang-ups; ARGS="--seconds 30" shortens it'
	@echo 'make deb     build a Debian package in target/debian'

demo:
	@scripts/install-tools build
	cargo run --locked -- demo $(ARGS)

test:
	@scripts/install-tools build test
	cargo test --locked --no-fail-fast $(ARGS)

lint:
	@scripts/install-tools build
	cargo fmt --check
	cargo clippy --locked --all-targets -- -D warnings
	cargo clippy --locked --bench peers --bench soak -- -D warnings
	scripts/check-dependencies

bench:
	@scripts/install-tools build bench
	cargo bench --locked --bench peers -- $(ARGS)

soak:
	@scripts/install-tools build
	cargo bench --locked --bench soak -- $(ARGS)

deb:
	@scripts/install-tools build deb
	cargo build --locked --release
	packaging/deb/build "$${CARGO_TARGET_DIR:-target}/release/crawlgate" target/debian
