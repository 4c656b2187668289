apiVersion: v1
kind: Namespace
metadata:
  name: tiltyard
  labels:
    pod-security.kubernetes.io/enforce: restricted
