# Runs sweep.yaml. After a failure KubeRay starts it again on a new cluster, where the same --name resumes the run.
apiVersion: ray.io/v1
kind: RayJob
metadata:
  name: sweep
spec:
  entrypoint: tiltyard sweep /specs/sweep.yaml --name sweep --address auto
  backoffLimit: 10
  shutdownAfterJobFinishes: true
  # rayClusterSpec comes from ray-cluster.yaml, by way of kustomization.yaml.

  # The pod that submits the job and follows its log. KubeRay's own would not pass the namespace's security level.
  submitterPodTemplate:
    metadata:
      labels: {app.kubernetes.io/component: ray-submitter}
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        runAsGroup: 1000
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: submitter
          image: tiltyard
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
