# An image for CI jobs. It has no entry point, since GitLab and others start a shell in it.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN cargo build --locked --profile dist

FROM debian:bookworm-slim
# git and ssh are only for the logins of private sources, and for a job's own commands.
RUN apt-get update \
  && apt-get install --yes --no-install-recommends ca-certificates git openssh-client \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --create-home apptemplate
COPY --from=build /source/target/dist/kubectl-apptemplate /usr/local/bin/
USER apptemplate
CMD ["kubectl-apptemplate", "--help"]
