apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: whyso
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app.kubernetes.io/name: whyso}
