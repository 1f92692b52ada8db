apiVersion: v2
name: variate
description: Reproducible random numbers from GPUs, over gRPC
version: 0.1.0
appVersion: 0.1.0
# gRPC probes.
kubeVersion: ">=1.27.0-0"
