# What holds data. It is applied by itself and is no part of the kustomization, so `kubectl delete -k` leaves it.
apiVersion: v1
kind: Namespace
metadata:
  name: tiltyard
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: runs
  namespace: tiltyard
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: artifacts
  namespace: tiltyard
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 50Gi}
