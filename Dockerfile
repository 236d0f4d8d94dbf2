# Runs a league whose folder is mounted at /league. docs/operating/hosting.md shows how.
FROM python:3.11-slim-bookworm AS build
# The final image has no npm, so all that a league with a chain of its own may need is fetched here.
RUN apt-get update && apt-get install -y --no-install-recommends npm
WORKDIR /source
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY src src
ENV SEALCAST_CACHE=/opt/sealcast/cache
RUN python -m venv /opt/sealcast \
 && /opt/sealcast/bin/pip install --no-cache-dir -c constraints.txt '.[postgres,reminders,witness]' \
 && /opt/sealcast/bin/python -m sealcast.support.downloads

FROM python:3.11-slim-bookworm
RUN useradd --uid 1000 --create-home sealcast && install -d -o sealcast /league
COPY --from=build --chown=sealcast /opt/sealcast /opt/sealcast
ENV PATH=/opt/sealcast/bin:$PATH SEALCAST_CACHE=/opt/sealcast/cache
USER sealcast
WORKDIR /league
EXPOSE 8700
HEALTHCHECK --start-period=2m CMD ["python", "-c", "import httpx; httpx.get('http://127.0.0.1:8700/healthz', trust_env=False).raise_for_status()"]
ENTRYPOINT ["sealcast"]
CMD ["up", "--host", "0.0.0.0", "--port", "8700"]
