# From the repository's root: docker build -f deploy/Dockerfile -t registry.example.com/crabtrap .
FROM denoland/deno:2.9.6 AS build
WORKDIR /build
COPY . .
RUN deno task compile

FROM debian:trixie-slim
# A new volume takes its owner from the folder that it is mounted on.
RUN apt-get update \
  && apt-get install -y --no-install-recommends ca-certificates \
  && rm -rf /var/lib/apt/lists/* \
  && useradd --uid 10001 --user-group --home-dir /var/lib/crabtrap crabtrap \
  && install -d -o crabtrap -g crabtrap -m 700 /var/lib/crabtrap \
  && install -d -o crabtrap -g crabtrap -m 755 /srv/trust
COPY --from=build /build/dist/crabtrap /usr/local/bin/crabtrap
USER 10001:10001
ENV CRABTRAP_HOME=/var/lib/crabtrap
EXPOSE 8080 8081
ENTRYPOINT ["crabtrap"]
CMD ["serve", "--policy", "/etc/crabtrap/policies", "--listen", "0.0.0.0:8080", "--admin", "0.0.0.0:8081"]
