# docker compose -f docker-compose.yml -f deploy/docker-compose.gpu.yml up --build
services:
  vantage3d:
    image: vantage3d-cuda
    build: {target: cuda}
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]
