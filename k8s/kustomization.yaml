# Tiltyard on Kubernetes. Apply storage.yaml first: see docs/guides/kubernetes.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: tiltyard

resources:
  - postgres.yaml
  - mlflow.yaml
  - ray-cluster.yaml
  - ray-job.yaml
  - network-policies.yaml

configMapGenerator:
  - name: specs
    files: [sweep.yaml]
    options:
      disableNameSuffixHash: true # kustomize does not know where Ray's resources name a ConfigMap

# KubeRay restarts a RayJob only if it has a cluster of its own, so it gets a copy of the standing one.
replacements:
  - source: {kind: RayCluster, name: tiltyard, fieldPath: spec}
    targets:
      - select: {kind: RayJob}
        fieldPaths: [spec.rayClusterSpec]
        options: {create: true}
