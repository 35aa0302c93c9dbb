FROM rust:1.95-slim-bookworm AS build
RUN apt-get update && apt-get install -y --no-install-recommends cmake make g++
WORKDIR /source
COPY . .
RUN cargo build --locked --release

FROM debian:bookworm-slim
# For HTTPS origins, and for downloading crawlers' ranges and keys.
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /source/target/release/crawlgate /usr/bin/
USER 65532:65532
EXPOSE 8080
ENTRYPOINT ["crawlgate"]
CMD ["run", "--config", "/etc/crawlgate/crawlgate.yaml"]
