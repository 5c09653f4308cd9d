apiVersion: v2
name: akin
description: A clustering service that asks people the few questions that matter
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.27.0-0" # For gRPC probes.
