# An active and a standby Tenax on one PostgreSQL. See docs/postgres.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [home.yaml, pair.yaml, service.yaml]
images:
  # Build it from deploy/Dockerfile, push it, and name it here.
  - name: tenax
    newName: registry.example.org/tenax
    newTag: 0.1.0
configMapGenerator:
  - name: tenax
    files: [config.yaml]
