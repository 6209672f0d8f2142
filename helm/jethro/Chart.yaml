apiVersion: v2
name: jethro
description: A machine-translation service that spreads each document's sentences over pools of engines
type: application
version: 0.1.0
appVersion: "0.1.0"
# Sidecar containers and the `sleep` hook, which drains Moses without needing a shell in its image.
kubeVersion: ">=1.30.0-0"
