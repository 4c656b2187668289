# The programs that `make k8s-test` installs with micromamba. PostgreSQL's version is that of k8s/postgres.yaml.
channels: [conda-forge, nodefaults]
dependencies:
  - bubblewrap=0.11
  - etcd=3.4
  - kubernetes-client=1.34
  - kubernetes-server=1.34
  - openssl
  - postgresql=18
