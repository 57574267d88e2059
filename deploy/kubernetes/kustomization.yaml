# Replicas that share a bucket. See docs/scaling.md, also for the Secrets that they need.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - deployment.yaml
  - service.yaml
  - autoscaler.yaml
  - disruption-budget.yaml

labels:
  - pairs:
      app.kubernetes.io/name: whyso
    includeSelectors: true

# Build the image with --build-arg EXTRAS=s3, and push it where your cluster can pull it.
images:
  - name: whyso
    newName: registry.example/whyso
    newTag: 0.3.0

configMapGenerator:
  - name: whyso
    literals:
      - WHYSO_MODELS=s3://your-bucket/models
      - AWS_REGION=us-east-1
