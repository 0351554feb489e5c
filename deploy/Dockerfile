# From the repository's root: docker build -f deploy/Dockerfile -t strelka .
FROM python:3.11-slim-bookworm AS build
# Any of voice, mcp and search, with commas
ARG EXTRAS=""
WORKDIR /source
COPY . .
RUN python -m venv /opt/strelka \
    && /opt/strelka/bin/pip install --no-cache-dir ".${EXTRAS:+[$EXTRAS]}"

FROM python:3.11-slim-bookworm
# Anything but an empty value adds Tesseract, to read scans.
ARG OCR=""
RUN if [ -n "$OCR" ]; then apt-get update \
    && apt-get install --yes --no-install-recommends tesseract-ocr tesseract-ocr-rus \
    && rm -rf /var/lib/apt/lists/*; fi
# A new volume takes its owner and mode from the folder that it covers.
RUN groupadd --gid 10001 strelka \
    && useradd --no-log-init --uid 10001 --gid 10001 --home-dir /data strelka \
    && install -d -o 10001 -g 10001 -m 0700 /data
COPY --from=build /opt/strelka /opt/strelka
ENV PATH="/opt/strelka/bin:$PATH" STRELKA_DATA_DIR=/data
USER 10001:10001
WORKDIR /data
VOLUME /data
HEALTHCHECK --interval=30s --timeout=10s --start-period=60s CMD ["strelka", "alive"]
ENTRYPOINT ["strelka"]
CMD ["run"]
