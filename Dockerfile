# docker build --target cpu .     (the default)
# docker build --target cuda .    (docs/deployment.md says what its host needs)
FROM python:3.11-slim-bookworm AS build-cpu
WORKDIR /src
COPY pyproject.toml constraints.txt README.md LICENSE ./
COPY service service
COPY training training
COPY model_store model_store
COPY clients clients
RUN python -m venv /opt/vantage3d && /opt/vantage3d/bin/pip install --no-cache-dir --constraint constraints.txt .

FROM build-cpu AS build-cuda
COPY deploy/constraints-cuda.txt ./
RUN /opt/vantage3d/bin/pip install --no-cache-dir --constraint constraints.txt --constraint constraints-cuda.txt ".[cuda]"

FROM python:3.11-slim-bookworm AS runtime
RUN useradd --uid 10001 --no-create-home vantage3d
USER 10001
ENV PATH=/opt/vantage3d/bin:$PATH VANTAGE3D_HOST=0.0.0.0 OPENBLAS_NUM_THREADS=1
EXPOSE 8000
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
  CMD ["python", "-c", "import urllib.request; urllib.request.urlopen('http://127.0.0.1:8000/health/ready')"]
ENTRYPOINT ["vantage3d"]
CMD ["serve"]

FROM runtime AS cuda
COPY --from=build-cuda /opt/vantage3d /opt/vantage3d
ENV VANTAGE3D_DEVICE=cuda NVIDIA_DRIVER_CAPABILITIES=compute,utility

FROM runtime AS cpu
COPY --from=build-cpu /opt/vantage3d /opt/vantage3d
