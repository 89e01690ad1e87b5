# It uses nothing of BuildKit's, so it builds without the buildx plugin too.
FROM docker.io/library/rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY Cargo.toml Cargo.lock ./
COPY .cargo .cargo
COPY crates crates
COPY migrations migrations
RUN cargo build --profile dist --locked && mv target/dist/tenax /usr/local/bin/ && rm -rf target

FROM docker.io/library/debian:trixie-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends \
        ca-certificates curl git openssh-client python3 python3-venv tini tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --create-home tenax \
    && install -d -o tenax -g tenax -m 700 /var/lib/tenax /var/lib/tenax/workspace
# Many MCP servers, such as the one in the sample config, are started with uvx. Debian has no package of it.
RUN python3 -m venv /opt/uv \
    && /opt/uv/bin/pip install --no-cache-dir uv \
    && ln -s /opt/uv/bin/uv /opt/uv/bin/uvx /usr/local/bin/
COPY --from=build /usr/local/bin/tenax /usr/local/bin/tenax

USER tenax
ENV TENAX_HOME=/var/lib/tenax LANG=C.UTF-8
WORKDIR /var/lib/tenax
EXPOSE 8787
# tini reaps the processes that /stop kills.
ENTRYPOINT ["tini", "--", "tenax"]
CMD ["serve", "--listen", "0.0.0.0:8787"]
