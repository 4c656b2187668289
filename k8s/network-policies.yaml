# Nothing is allowed but name look-ups and what is listed here. `kubectl port-forward` and probes are not affected.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: only-dns
spec:
  podSelector: {}
  policyTypes: [Ingress, Egress]
  egress:
    - ports: [{port: 53, protocol: UDP}, {port: 53, protocol: TCP}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ray-nodes
spec:
  podSelector: &nodes
    matchExpressions:
      - {key: app.kubernetes.io/component, operator: In, values: [ray-head, ray-worker]}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: *nodes}] # Ray picks most of its ports at random
  egress:
    - to: [{podSelector: *nodes}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ray-head
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: ray-head}
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - podSelector: {matchLabels: {app.kubernetes.io/component: ray-submitter}}
        # The operator asks the head how a RayJob is doing.
        - namespaceSelector: {}
          podSelector: {matchLabels: {app.kubernetes.io/component: kuberay-operator}}
      ports: [{port: 8265}]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/component: mlflow}}}]
      ports: [{port: 5000}]
    # The autoscaler calls Kubernetes' API server, whose address differs from cluster to cluster.
    - ports: [{port: 443}, {port: 6443}, {port: 8443}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: ray-submitter
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: ray-submitter}
  policyTypes: [Egress]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/component: ray-head}}}]
      ports: [{port: 8265}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: mlflow
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: mlflow}
  policyTypes: [Ingress, Egress]
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/component: ray-head}}}]
      ports: [{port: 5000}]
  egress:
    - to: [{podSelector: {matchLabels: {app.kubernetes.io/component: postgres}}}]
      ports: [{port: 5432}]
---
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: postgres
spec:
  podSelector:
    matchLabels: {app.kubernetes.io/component: postgres}
  policyTypes: [Ingress]
  ingress:
    - from: [{podSelector: {matchLabels: {app.kubernetes.io/component: mlflow}}}]
      ports: [{port: 5432}]
