# docker build --tag whyso .                             the server
# docker build --tag whyso-trainer --target trainer .    with the training libraries too

# Any Debian image with python3 (3.11 or newer), its venv module and its headers.
ARG BASE=python:3.11.14-slim-bookworm


FROM ${BASE} AS server-packages
# The extra `fast`, gunicorn's HTTP parser in C, may come as source. The compiler stays behind in this stage.
RUN apt-get update && apt-get install --yes --no-install-recommends gcc libc6-dev
# Such as s3, or s3,dask for the trainer.
ARG EXTRAS=""
RUN python3 -m venv /opt/whyso
WORKDIR /source
COPY . .
RUN /opt/whyso/bin/pip install --no-cache-dir --constraint constraints.txt ".[fast${EXTRAS:+,$EXTRAS}]"


FROM server-packages AS trainer-packages
# XGBoost brings NCCL, which is large and serves only to train on several GPUs.
RUN /opt/whyso/bin/pip install --no-cache-dir --constraint constraints.txt ".[train]" \
    && /opt/whyso/bin/pip uninstall --yes nvidia-nccl-cu12
# For any processor of this architecture, since the image will run on others than the one that builds it.
RUN NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/opt/whyso/compiled /opt/whyso/bin/python -m whyso.training.precompile \
    && chmod --recursive a+rX /opt/whyso/compiled


FROM ${BASE} AS unprivileged
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /tmp whyso \
    && install --directory --owner whyso --group whyso /models /data /cache
# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
ENV PATH=/opt/whyso/bin:${PATH} WHYSO_MODELS=/models
ENTRYPOINT ["whyso"]


FROM unprivileged AS trainer
USER root
# LightGBM's wheel does not bring its OpenMP library.
RUN apt-get update && apt-get install --yes --no-install-recommends libgomp1 && rm --recursive /var/lib/apt/lists/*
USER 10001:10001
COPY --from=trainer-packages /opt/whyso /opt/whyso
ENV NUMBA_CPU_NAME=generic NUMBA_CACHE_DIR=/cache
# Numba reads compiled code only from a folder that it can write.
ENTRYPOINT ["sh", "-c", "cp --recursive --update /opt/whyso/compiled/. \"$NUMBA_CACHE_DIR\"; exec whyso \"$@\"", "sh"]
VOLUME ["/models", "/cache"]
WORKDIR /data
CMD ["--help"]


FROM unprivileged AS server
COPY --from=server-packages /opt/whyso /opt/whyso
ENV WHYSO_HOST=0.0.0.0 WHYSO_PORT=8000
VOLUME ["/models"]
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=30s CMD ["python3", "-c", \
    "import http.client, os, sys; \
    server = http.client.HTTPConnection('127.0.0.1', int(os.environ['WHYSO_PORT'])); \
    server.request('GET', '/readyz'); \
    sys.exit(server.getresponse().status != 200)"]
CMD ["serve"]
