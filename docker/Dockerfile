# From the repository's root:
#   docker build -f docker/Dockerfile -t easg-leaderboard .
#   docker build -f docker/Dockerfile -t easg-baselines --target gpu .

FROM python:3.15-slim AS packages
ENV PATH=/opt/easg/bin:$PATH PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1
RUN python -m venv /opt/easg
WORKDIR /source
# Pins the base dependencies and those of the extra production.
COPY requirements-production.txt ./
RUN pip install --requirement requirements-production.txt
COPY pyproject.toml README.md LICENSE ./
COPY evaluation evaluation
COPY baselines baselines
COPY leaderboard leaderboard
COPY easg easg
RUN pip install --no-deps .

# On Linux, PyPI's torch brings its CUDA libraries. The host needs only NVIDIA's driver and container toolkit.
FROM packages AS gpu-packages
RUN pip install ".[vision]"

FROM python:3.15-slim AS base
ENV PATH=/opt/easg/bin:$PATH PYTHONUNBUFFERED=1 EASG_HOME=/var/lib/easg EASG_CACHE=/var/cache/easg
RUN useradd --uid 10001 --create-home easg && install -d -o easg -g easg -m 700 /var/lib/easg /var/cache/easg
USER 10001
WORKDIR /home/easg

FROM base AS gpu
COPY --from=gpu-packages /opt/easg /opt/easg
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility
ENTRYPOINT ["easg", "baseline"]
CMD ["list"]

FROM base AS site
COPY --from=packages /opt/easg /opt/easg
ENV EASG_PRODUCTION=1
EXPOSE 8000
ENTRYPOINT ["easg", "manage"]
CMD ["web", "--host", "0.0.0.0"]
