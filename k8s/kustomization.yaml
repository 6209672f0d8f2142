# jethro.yaml is the chart with its default values; `make manifests` writes it.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: jethro
resources:
  - jethro.yaml
images:
  # Set newName to where you pushed the image.
  - name: jethro
    newName: jethro
