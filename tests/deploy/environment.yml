# The programs that only the tests of deployment need.
name: variate-deploy
channels:
  - conda-forge
  - nodefaults
dependencies:
  - postgresql 18.*
  - etcd
  - kubernetes-client
  - kubernetes-helm
  - kubernetes-server
  - docker-compose
  - prometheus
  - curl
  - jq
  - openssl
