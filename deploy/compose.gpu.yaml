# Gives the server of compose.yaml a GPU, and makes a missing one an error.
services:
  variate:
    command: [--backend=cuda, --metrics-listen=0.0.0.0:9464, "--host=${VARIATE_HOST:-localhost}"]
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: 1, capabilities: [gpu]}
